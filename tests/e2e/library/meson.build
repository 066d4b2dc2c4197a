test('library',
  executable('test-library', 'library.c', 'locales.c', 'released.c',
    c_args: ['-DRELEASED_HEADER="@0@"'.format(meson.current_source_dir() / 'released/pmud.h'),
      '-DSHARED_LIBRARY=@0@'.format((get_option('default_library') != 'static').to_int())],
    dependencies: [e2e_support, libpmud, libm, cc.find_library('dl', required: false)]),
  env: e2e_env, depends: pmud, suite: 'e2e', timeout: 300)
