libpmud_sources = files('batch.c', 'connection.c', 'failure.c', 'link.c', 'listing.c',
  'message.c', 'methods.c', 'reading.c', 'reply.c', 'request.c', 'series.c', 'spec.c')
libpmud_map = meson.current_source_dir() / 'libpmud.map'

# Meson folds base/ and proto/ into the library, also into a static one, as they are not installed.
libpmud_library = library('pmud', libpmud_sources,
  dependencies: [proto, jansson],
  version: meson.project_version(),
  link_args: '-Wl,--version-script=' + libpmud_map,
  link_depends: libpmud_map,
  install: true)
libpmud = declare_dependency(link_with: libpmud_library, include_directories: '.')
# For the installed programs, so that they run from any prefix.
libpmud_rpath = get_option('prefix') == '/usr' ? '' : get_option('prefix') / get_option('libdir')

install_headers('pmud.h')
import('pkgconfig').generate(libpmud_library,
  name: 'libpmud',
  filebase: 'libpmud',
  description: 'The client library of pmud, the performance counter daemon')
