daemon_sources += files(
  'accounting.c', 'assignment.c', 'cgroup_parts.c', 'disagreement.c', 'divide.c', 'estimator.c',
  'gap.c', 'pack.c', 'pauses.c', 'schedule.c', 'variance_model.c')
