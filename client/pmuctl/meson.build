# What turns readings into text needs neither a daemon nor a terminal, and has unit tests.
pmuctl_display = declare_dependency(
  link_with: static_library('pmuctl-display',
    'child.c', 'complain.c', 'figure.c', 'memory.c', 'notes.c', 'output.c', 'table.c', 'text.c',
    'selftest/judge.c', 'top/board.c', 'top/picture.c',
    dependencies: [libpmud, base, cgroup_names]),
  dependencies: [libpmud, base, cgroup_names, libm])

ncurses = dependency('ncursesw', required: get_option('top'))
pmuctl = executable('pmuctl',
  'cgroup_mount.c',
  'command.c', 'doctor.c', 'explain.c', 'list.c', 'main.c', 'options.c', 'read.c', 'reserve.c',
  'status.c', 'target.c', 'watch.c',
  'report/csv.c', 'report/json.c', 'report/lines.c', 'report/perf.c', 'report/ratios.c',
  'report/report.c', 'report/results.c', 'report/table.c', 'report/topdown.c',
  'selftest/measure.c', 'selftest/selftest.c', 'selftest/worker.c',
  'stat/discover.c', 'stat/exact.c', 'stat/plan.c', 'stat/request.c', 'stat/run.c',
  'stat/sessions.c', 'stat/stat.c',
  ncurses.found() ? ['top/source.c', 'top/top.c'] : [],
  c_args: ncurses.found() ? '-DHAVE_TOP' : [],
  dependencies: [pmuctl_display, events, jansson, ncurses],
  install_rpath: libpmud_rpath,
  install: true)

install_data('completion.bash', rename: 'pmuctl',
  install_dir: get_option('datadir') / 'bash-completion/completions')
