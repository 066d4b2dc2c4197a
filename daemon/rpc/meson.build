daemon_sources += files(
  'account.c', 'connection.c', 'decode.c', 'dispatch.c', 'emit.c', 'emit_reading.c', 'entry.c',
  'memo.c', 'message.c', 'method_daemon.c', 'method_events.c', 'method_open.c', 'method_pmu.c',
  'method_read.c', 'method_sessions.c', 'outbox.c', 'params.c', 'reply.c',
  'request.c', 'server.c', 'subscription.c', 'user.c', 'view.c', 'wait.c')
daemon_dependencies += proto
