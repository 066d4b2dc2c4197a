counted_allocators = []
foreach name : ['malloc', 'calloc', 'realloc', 'reallocarray', 'strdup', 'strndup']
  counted_allocators += '-Wl,--wrap=' + name
endforeach
test('cost',
  executable('test-cost', 'test_cost.c',
    link_args: counted_allocators, dependencies: [sim_harness, test_support]),
  suite: 'sim')

# What scripts/bench runs.
alias_target('bench-programs', pmud, pmuctl, pmud_exporter, pmud_sim,
  executable('bench-crowd', 'crowd.c',
    dependencies: [proto, dependency('threads')], build_by_default: false),
  executable('bench-floor', 'floor.c', dependencies: [base, libuv], build_by_default: false),
  executable('bench-library', 'library.c', dependencies: libpmud, build_by_default: false),
  executable('bench-switches', 'switches.c', dependencies: base, build_by_default: false))
