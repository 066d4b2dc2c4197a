fixtures = declare_dependency(
  link_with: static_library('fixtures', '../../fixtures/rows.c',
    c_args: '-DFIXTURES_FOLDER="@0@"'.format(meson.project_source_root() / 'tests/fixtures'),
    dependencies: test_support))

test('events',
  executable('test-events', 'main.c', 'expressions.c', 'names.c', 'tables.c',
    libpfm.found() ? 'libpfm.c' : [],
    c_args: '-DHAVE_LIBPFM=@0@'.format(libpfm.found().to_int()),
    dependencies: [events, fixtures, libpfm, test_support]),
  suite: 'unit')
