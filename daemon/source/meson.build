daemon_sources += files(
  'attributed.c', 'busy_time.c', 'cgroup.c', 'cpu.c', 'cpu_list.c', 'cpu_sets.c', 'fd_charge.c', 'isolated.c', 'levels.c', 'pid.c', 'pools.c',
  'rows.c', 'snapshot.c',
  'source.c')

subdir('process')
