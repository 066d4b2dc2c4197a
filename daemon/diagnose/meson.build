daemon_sources += files(
  'access.c', 'descriptors.c', 'diagnose.c', 'hardware.c', 'diagnosis.c', 'sharing.c', 'targets.c')
