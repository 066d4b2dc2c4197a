daemon_sources += files(
  'admission.c', 'budget.c', 'columns.c', 'figures.c', 'follow.c', 'pattern.c', 'refresh.c',
  'rows.c', 'scan.c', 'session.c', 'sessions.c', 'sheet.c', 'succession.c', 'summary.c', 'upkeep.c')
