daemon_sources += files(
  'entry_reader.c', 'mapfile.c', 'name_index.c', 'table.c', 'table_cache.c', 'table_entry.c',
  'table_search.c')

event_tables_folder = get_option('datadir') / 'pmud' / 'events'
event_tables_args = '-DEVENT_TABLES_FOLDER="@0@"'.format(get_option('prefix') / event_tables_folder)

event_tables = get_option('event_tables')
indexer_sources = files('index_tool.c', 'entry_reader.c', 'name_index.c')
if meson.can_run_host_binaries()
  indexer = executable('index-event-tables', indexer_sources, dependencies: [base, jansson])
elif event_tables != ''
  add_languages('c', native: true)
  indexer = executable('index-event-tables', indexer_sources,
    '../../../base/buffer.c', '../../../base/error.c', '../../../base/files.c',
    c_args: '-D_GNU_SOURCE', include_directories: root,
    dependencies: dependency('jansson', native: true), native: true)
endif
if event_tables == ''
  subdir_done()
endif

event_tables = meson.project_source_root() / event_tables
custom_target('names.index',
  output: 'names.index',
  command: [indexer, event_tables],
  capture: true,
  build_always_stale: true,
  install: true,
  install_dir: event_tables_folder)

# A 32-bit system may run on a 64-bit CPU.
table_architecture = {
  'x86': 'x86', 'x86_64': 'x86', 'arm': 'arm64', 'aarch64': 'arm64', 'ppc': 'powerpc',
  'ppc64': 'powerpc', 'riscv32': 'riscv', 'riscv64': 'riscv', 's390x': 's390',
}.get(host_machine.cpu_family(), 'none')
if import('fs').is_dir(event_tables / table_architecture)
  install_subdir(event_tables / table_architecture, install_dir: event_tables_folder)
endif
