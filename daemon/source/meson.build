daemon_sources += files(
  'cgroup.c', 'cpu.c', 'cpu_list.c', 'cpu_sets.c', 'fd_charge.c', 'pid.c', 'rows.c', 'snapshot.c',
  'source.c')

subdir('process')
