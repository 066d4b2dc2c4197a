# In the arm64 guest, this program runs its cases for hardware events instead.
test('perf-stat',
  executable('test-perf-stat', 'compare.c', 'exact.c', 'lines.c', 'shape.c', 'world.c',
    dependencies: [e2e_support, dependency('threads'), libm]),
  env: e2e_env,
  depends: [pmuctl, pmud],
  suite: 'e2e',
  timeout: 300)
