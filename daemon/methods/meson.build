daemon_sources += files('cursor.c', 'emit_reading.c', 'method_daemon.c', 'method_events.c',
  'method_open.c', 'method_pmu.c', 'method_sessions.c', 'params.c', 'pending.c', 'reader.c',
  'served_session.c', 'subscription.c', 'table.c')
