daemon_sources += files(
  'attach.c', 'pinned.c', 'process.c', 'read.c')
