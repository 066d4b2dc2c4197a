# Each folder adds itself to these. The kernel layer stays apart, so the simulator can replace it.
daemon_sources = []
daemon_dependencies = [base, libm, libuv, jansson]

subdir('loop')
subdir('mux')
subdir('arch')
subdir('machine')
subdir('catalog')
subdir('cgroup')
subdir('counter')
subdir('source')
subdir('session')
subdir('config')
subdir('diagnose')
subdir('rpc')
subdir('methods')
subdir('service')
subdir('helper')
subdir('kernel')

daemon_core = declare_dependency(
  link_with: static_library('daemon', daemon_sources, dependencies: daemon_dependencies),
  dependencies: daemon_dependencies)

libsystemd = dependency('libsystemd', required: get_option('systemd'))
pmud = executable('pmud', 'main.c', 'service/check.c', 'service/run.c',
  libsystemd.found() ? 'service/systemd.c' : 'service/systemd_absent.c',
  c_args: event_tables_args,
  dependencies: [daemon_core, linux_kernel, libsystemd],
  install: true)
