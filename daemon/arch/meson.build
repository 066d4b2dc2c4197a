daemon_sources += files(
  'arm.c', 'backends.c', 'cpuinfo.c', 'generic.c', 'intel.c', 'mips.c', 'xtensa.c')
