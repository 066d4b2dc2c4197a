daemon_sources += files(
  'arm.c', 'backend.c', 'intel.c', 'mips.c', 'xtensa.c')
