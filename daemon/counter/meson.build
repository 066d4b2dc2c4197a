daemon_sources += files(
  'cgroup_ref.c', 'contention.c', 'counter_set.c', 'cpu_context.c', 'draft.c', 'group.c',
  'layout.c', 'plain.c', 'pmu_context.c', 'rotation.c', 'rotation_plan.c', 'scheduler.c',
  'shares.c', 'task_context.c', 'total.c', 'update.c')
