libpfm = cc.find_library('pfm', has_headers: 'perfmon/pfmlib_perf_event.h',
  required: get_option('libpfm'))

daemon_dependencies += [events, libpfm]
daemon_sources += files(
  'arm.c', 'backend.c', 'discover.c', 'encode.c', 'imagine.c', 'intel.c', 'machine.c', 'mips.c',
  'probe.c', 'sysfs.c', 'terms.c', 'topology.c', 'trial.c', 'verdict.c', 'xtensa.c',
  libpfm.found() ? 'pfm.c' : 'pfm_absent.c')
