daemon_sources += files(
  'accounting.c', 'assignment.c', 'divide.c', 'estimator.c', 'in_order.c', 'pack.c', 'schedule.c')
