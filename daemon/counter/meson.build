daemon_sources += files(
  'attribution.c', 'cgroup_ref.c', 'contention.c', 'counter_set.c', 'cpu_context.c', 'group.c', 'group_plan.c',
  'in_order.c', 'layout.c', 'noncore.c', 'placement.c', 'pmu_context.c', 'rotation.c',
  'rotation_plan.c', 'scheduler.c', 'shares.c', 'task_context.c', 'total.c', 'turn_timer.c',
  'update.c', 'vcounter.c')
