daemon_sources += files(
  'pattern.c', 'scan.c')
