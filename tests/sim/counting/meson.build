counting_support = declare_dependency(
  link_with: static_library('counting-support', 'experiment.c', 'support.c',
    dependencies: sim_harness),
  dependencies: [sim_harness, libm])

test('sim-counting',
  executable('test-sim-counting', 'accuracy.c', 'causes.c', 'cgroups.c', 'harm.c', 'levels.c', 'machines.c', 'mips.c',
    'processes.c', 'promises.c', 'reloads.c', 'competitors.c', 'scopes.c', 'sharing.c', 'splitting.c', 'slots.c', 'suite.c', 'topdown.c',
    'attribution.c', 'cgroup_support.c', 'uncounted.c',
    'bounds.c', 'scaling.c',
    link_args: '-Wl,--wrap=getsockopt', dependencies: [counting_support, test_support]),
  suite: 'sim', timeout: 600)
