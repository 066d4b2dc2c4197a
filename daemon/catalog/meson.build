daemon_sources += files(
  'catalog.c', 'definitions.c', 'explain.c', 'list.c', 'names.c', 'parts.c', 'pmu_names.c',
  'resolve.c', 'select.c', 'selection.c')
