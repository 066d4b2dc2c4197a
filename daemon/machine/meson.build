libpfm = cc.find_library('pfm', has_headers: 'perfmon/pfmlib_perf_event.h',
  required: get_option('libpfm'))

daemon_dependencies += [events, libpfm]
daemon_sources += files(
  'discover.c', 'encode.c', 'event_probe.c', 'liveness.c', 'pmu.c', 'machine.c', 'probe.c', 'scope.c', 'sysfs.c', 'temperature.c', 'terms.c',
  'test_open.c', 'topology.c', 'unsupported.c',
  libpfm.found() ? 'pfm.c' : 'pfm_absent.c')
