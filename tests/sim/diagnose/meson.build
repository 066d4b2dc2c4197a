test('sim-diagnose',
  executable('test-diagnose', 'findings.c', 'machines.c', 'sharing.c',
    dependencies: [test_support, sim_harness]),
  suite: 'sim')
