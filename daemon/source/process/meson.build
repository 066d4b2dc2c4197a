daemon_sources += files('columns.c', 'family.c', 'plan.c', 'process.c', 'thread.c')
