daemon_sources += files('columns.c', 'exec_check.c', 'family.c', 'plan.c', 'process.c', 'thread.c')
