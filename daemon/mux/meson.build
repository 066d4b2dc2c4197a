daemon_sources += files(
  'accounting.c', 'assignment.c', 'divide.c', 'estimator.c', 'gap.c', 'pack.c', 'parts.c',
  'pauses.c', 'scatter.c',
  'schedule.c')
