daemon_sources += files(
  'admission.c', 'budget.c', 'columns.c', 'figures.c', 'follow.c', 'refresh.c', 'rows.c',
  'session.c', 'sessions.c', 'sheet.c', 'succession.c', 'summary.c', 'upkeep.c')
