daemon_sources += files(
  'counters.c', 'draft.c', 'feed.c', 'group.c', 'layout.c', 'plain.c', 'rig.c', 'rivals.c',
  'rota.c', 'rota_plan.c', 'scope.c', 'shares.c', 'station.c', 'task.c', 'task_attach.c',
  'task_pinned.c', 'task_read.c', 'total.c', 'watch.c')
