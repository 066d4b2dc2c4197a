daemon_sources += files('divide.c', 'pack.c', 'schedule.c', 'seating.c', 'series.c')
