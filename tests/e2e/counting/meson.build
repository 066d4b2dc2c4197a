test('e2e-counting',
  executable('test-counting', 'cgroups.c', 'cpus.c', 'main.c', 'processes.c',
    dependencies: [e2e_support, dependency('threads')]),
  env: e2e_env, depends: pmud, suite: 'e2e', timeout: 300)
