project('pmud', 'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'])

add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-DPMUD_VERSION="@0@"'.format(meson.project_version()),
  '-Wconversion', '-Wshadow', '-Wformat=2', '-Wstrict-prototypes', '-Wmissing-prototypes',
  '-Wundef', '-Wvla', '-Wwrite-strings', '-Wpointer-arith',
  language: 'c')

if get_option('fuzz')
  fuzz_flags = ['-fsanitize=fuzzer-no-link,address,undefined', '-fno-sanitize-recover=all']
  add_project_arguments(fuzz_flags, language: 'c')
  # A shared library finds the sanitizers' runtime in the program that loads it.
  add_project_link_arguments(fuzz_flags, '-Wl,-z,undefs', language: 'c')
endif

cc = meson.get_compiler('c')
# Headers are named from the top of the tree: #include "daemon/mux/pack.h".
root = include_directories('.')
libm = cc.find_library('m')
jansson = dependency('jansson')
libuv = dependency(get_option('prefer_static') ? ['libuv-static', 'libuv'] : 'libuv')

subdir('base')
subdir('proto')
subdir('events')
subdir('daemon')
subdir('client')
subdir('systemd')
subdir('monitoring')
subdir('docs/man')

check = dependency('check', required: get_option('tests'))
if check.found()
  subdir('tests')
endif
