daemon_sources += files(
  'builtin_names.c', 'catalog.c', 'definitions.c', 'event_builder.c', 'explain.c', 'file_names.c', 'libpfm_names.c',
  'list.c', 'literals.c', 'metric.c', 'resolve.c', 'select.c', 'selection.c', 'selector.c',
  'sysfs_names.c', 'table_list.c', 'table_names.c')

subdir('tables')
