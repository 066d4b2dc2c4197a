libpfm = cc.find_library('pfm', has_headers: 'perfmon/pfmlib_perf_event.h',
  required: get_option('libpfm'))

daemon_dependencies += events
if get_option('prefer_static')
  daemon_dependencies += [libpfm, declare_dependency(compile_args: '-DLIBPFM_STATIC')]
elif libpfm.found()
  # pfm.c opens it at run time.
  daemon_dependencies += dependency('dl')
endif
daemon_sources += files(
  'discover.c', 'encode.c', 'event_probe.c', 'liveness.c', 'pmu.c', 'machine.c', 'probe.c', 'scope.c', 'sysfs.c', 'temperature.c', 'terms.c',
  'test_open.c', 'topology.c', 'unsupported.c',
  libpfm.found() ? 'pfm.c' : 'pfm_absent.c')
