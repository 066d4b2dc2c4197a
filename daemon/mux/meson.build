daemon_sources += files(
  'assignment.c', 'divide.c', 'estimator.c', 'in_order.c', 'pack.c', 'schedule.c')
