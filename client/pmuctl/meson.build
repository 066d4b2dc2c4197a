pmuctl_sources = files('child.c', 'command.c', 'doctor.c', 'explain.c', 'figure.c', 'list.c',
  'main.c', 'notes.c', 'options.c', 'output.c', 'report.c', 'reserve.c', 'stat.c', 'status.c',
  'table.c', 'text.c', 'watch.c')

pmuctl = executable('pmuctl', pmuctl_sources,
  dependencies: [libpmud, base, jansson, libm],
  install_rpath: libpmud_rpath,
  install: true)
