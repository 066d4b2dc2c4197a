# Each folder adds itself to these. The kernel layer stays apart, so the simulator can replace it.
daemon_sources = files(
  'changes.c', 'daemon.c', 'listener.c', 'log.c', 'resolve.c', 'standing.c')
daemon_dependencies = [base, libm, libuv, jansson]

subdir('loop')
subdir('mux')
subdir('arch')
subdir('catalog')
subdir('counter')
subdir('session')
subdir('config')
subdir('diagnose')
subdir('rpc')
subdir('helper')
subdir('kernel')

daemon_core = declare_dependency(
  link_with: static_library('daemon', daemon_sources, dependencies: daemon_dependencies),
  dependencies: daemon_dependencies)

libsystemd = dependency('libsystemd', required: get_option('systemd'))
pmud = executable('pmud', 'check.c', 'main.c', 'run.c',
  libsystemd.found() ? 'manager_systemd.c' : 'manager_none.c',
  dependencies: [daemon_core, linux_kernel, libsystemd],
  install: true)
