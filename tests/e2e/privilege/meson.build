test('e2e-privilege',
  executable('test-privilege', 'cgroups.c', 'helper.c', 'main.c', 'processes.c', 'rights.c',
    'separation.c', 'sweeps.c', 'tasks.c', 'uevents.c', 'world.c',
    link_args: '-Wl,--wrap=syscall',
    dependencies: [e2e_support, linux_kernel]),
  env: e2e_env,
  suite: 'e2e',
  timeout: 300)
