daemon_sources += files('divide.c', 'in_order.c', 'pack.c', 'schedule.c', 'seating.c', 'series.c')
