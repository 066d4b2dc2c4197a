daemon_sources += files(
  'admission.c', 'checkpoint.c', 'columns.c', 'session.c', 'summary.c', 'table.c', 'values.c')
