daemon_sources += files(
  'access.c', 'descriptors.c', 'diagnose.c', 'hardware.c', 'inquiry.c', 'sharing.c', 'targets.c')
