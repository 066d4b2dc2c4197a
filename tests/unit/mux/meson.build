test('unit-mux',
  executable('test-mux', 'dividing.c', 'estimating.c', 'main.c', 'packing.c', 'scheduling.c',
    dependencies: [test_support, daemon_core]),
  suite: 'unit')
