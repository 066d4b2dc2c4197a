if not get_option('fuzz')
  subdir_done()
endif

# For each target: what it links, and how many inputs take it a few seconds.
fuzz_targets = {
  'catalog': {'dependencies': [daemon_core, sim_kernel], 'runs': 300},
  'config': {'dependencies': daemon_core, 'runs': 20000},
  'cpu_list': {'dependencies': base, 'runs': 50000},
  'event_name': {'dependencies': events, 'runs': 5000},
  'expression': {'dependencies': events, 'runs': 50000},
  # The shared library hides its parser, so it is compiled in.
  'reply': {'dependencies': [proto, jansson], 'sources': libpmud_sources, 'runs': 20000},
  'request': {'dependencies': daemon_core, 'runs': 10000},
  'table': {'dependencies': [daemon_core, sim_kernel], 'runs': 500},
}

foreach name, target : fuzz_targets
  fuzzer = executable('fuzz-' + name, name + '.c', target.get('sources', []),
    dependencies: target['dependencies'],
    link_args: '-fsanitize=fuzzer')
  test('fuzz-' + name, find_program('run'),
    args: [fuzzer, meson.current_source_dir() / 'seeds' / name, '-runs=@0@'.format(target['runs'])],
    suite: 'fuzz',
    timeout: 120)
endforeach
