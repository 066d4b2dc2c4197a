pmuctl_sources = files('child.c', 'command.c', 'doctor.c', 'explain.c', 'figure.c', 'list.c',
  'main.c', 'notes.c', 'options.c', 'output.c', 'report.c', 'reserve.c', 'stat.c', 'status.c',
  'table.c', 'text.c', 'watch.c')

ncurses = dependency('ncursesw', required: get_option('top'))
if ncurses.found()
  pmuctl_sources += files('top/board.c', 'top/picture.c', 'top/source.c', 'top/top.c')
endif

pmuctl = executable('pmuctl', pmuctl_sources,
  c_args: ncurses.found() ? '-DHAVE_TOP' : [],
  dependencies: [libpmud, base, jansson, libm, ncurses],
  install_rpath: libpmud_rpath,
  install: true)

install_data('completion.bash', rename: 'pmuctl',
  install_dir: get_option('datadir') / 'bash-completion/completions')
