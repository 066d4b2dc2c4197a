daemon_sources += files(
  'changes.c', 'daemon.c', 'listener.c', 'resolve.c', 'standing.c')
