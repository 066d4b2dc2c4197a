counting_support = declare_dependency(
  link_with: static_library('counting-support', 'experiment.c', 'support.c',
    dependencies: sim_harness),
  dependencies: [sim_harness, libm])

test('sim-counting',
  executable('test-sim-counting', 'accuracy.c', 'attribution.c', 'bounds.c', 'causes.c',
    'cgroup_support.c', 'cgroups.c', 'competitors.c', 'filling.c', 'harm.c', 'levels.c',
    'machines.c', 'mips.c', 'process_groups.c', 'processes.c', 'promises.c', 'reloads.c',
    'scaling.c', 'scopes.c', 'sharing.c', 'slots.c', 'splitting.c', 'subject.c', 'suite.c',
    'topdown.c', 'uncounted.c',
    link_args: '-Wl,--wrap=getsockopt', dependencies: [counting_support, test_support]),
  suite: 'sim', timeout: 600)
