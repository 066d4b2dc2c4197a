test('unit-base', executable('test-base', 'base.c', dependencies: test_support), suite: 'unit')
test('unit-loop', executable('test-loop', 'loop.c', dependencies: [test_support, sim_harness]),
  suite: 'unit')
