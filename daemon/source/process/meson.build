daemon_sources += files('columns.c', 'exec_check.c', 'process_tree.c', 'plan.c', 'process.c', 'thread.c')
