daemon_sources += files(
  'amd.c', 'arm.c', 'backends.c', 'cpuinfo.c', 'generic.c', 'intel.c', 'mips.c', 'xtensa.c')
