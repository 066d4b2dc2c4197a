daemon_sources += files(
  'cgroup.c', 'pattern.c', 'scan.c', 'tree.c')
