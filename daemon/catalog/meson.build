daemon_sources += files(
  'builtin_names.c', 'catalog.c', 'definitions.c', 'event_builder.c', 'explain.c', 'libpfm_names.c',
  'list.c', 'resolve.c', 'select.c', 'selection.c', 'sysfs_names.c')
