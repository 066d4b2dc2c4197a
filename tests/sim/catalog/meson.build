test('catalog',
  executable('test-catalog', 'main.c', 'fixture.c', 'definitions.c', 'faults.c', 'machines.c',
    'metrics.c', 'models.c', 'names.c', 'pmus.c', 'portable.c', 'rows.c', 'table_files.c', 'table_loading.c', 'tables.c',
    c_args: '-DHAVE_X86_LIBPFM=@0@'.format(
      (libpfm.found() and host_machine.cpu_family().startswith('x86')).to_int()),
    dependencies: [sim_harness, fixtures, test_support]),
  suite: 'sim')
