daemon_sources += files(
  'accounting.c', 'assignment.c', 'divide.c', 'estimator.c', 'gap.c', 'pack.c', 'cgroup_parts.c',
  'pauses.c', 'variance_model.c',
  'schedule.c')
