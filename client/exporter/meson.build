microhttpd = dependency('libmicrohttpd', version: '>= 0.9.71', required: get_option('exporter'))
zlib = dependency('zlib', required: get_option('exporter'))

# Whatever needs the bridge is left out with it.
pmud_exporter = disabler()
if microhttpd.found() and zlib.found()
  pmud_exporter = executable('pmud-exporter',
    'collector.c', 'gzip.c', 'listener.c', 'main.c', 'options.c', 'page.c', 'peers.c',
    'plan.c', 'server.c',
    dependencies: [base, libpmud, microhttpd, zlib],
    install_rpath: libpmud_rpath,
    install: true)
endif
