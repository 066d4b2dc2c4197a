# What turns readings into text needs neither a daemon nor a terminal, and has unit tests.
pmuctl_display = declare_dependency(
  link_with: static_library('pmuctl-display',
    'child.c', 'complain.c', 'figure.c', 'notes.c', 'output.c', 'table.c', 'text.c', 'top/board.c',
    'top/picture.c',
    dependencies: [libpmud, base, cgroup_names]),
  dependencies: [libpmud, base, cgroup_names, libm])

ncurses = dependency('ncursesw', required: get_option('top'))
pmuctl = executable('pmuctl',
  'command.c', 'doctor.c', 'explain.c', 'list.c', 'main.c', 'options.c', 'report.c',
  'reserve.c', 'stat.c', 'status.c', 'watch.c',
  ncurses.found() ? ['top/source.c', 'top/top.c'] : [],
  c_args: ncurses.found() ? '-DHAVE_TOP' : [],
  dependencies: [pmuctl_display, jansson, ncurses],
  install_rpath: libpmud_rpath,
  install: true)

install_data('completion.bash', rename: 'pmuctl',
  install_dir: get_option('datadir') / 'bash-completion/completions')
