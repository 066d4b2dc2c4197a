microhttpd = dependency('libmicrohttpd', version: '>= 0.9.71', required: get_option('exporter'))
zlib = dependency('zlib', required: get_option('exporter'))

# What turns readings into a page needs no HTTP, and has unit tests.
page_dependencies = [base, cgroup_names, events, libpmud]
exporter_page = declare_dependency(
  link_with: static_library('exporter-page', 'metric_sums.c', 'page.c', 'sample.c',
    dependencies: page_dependencies, build_by_default: false),
  dependencies: page_dependencies)

# Whatever needs the bridge is left out with it.
pmud_exporter = disabler()
if microhttpd.found() and zlib.found()
  pmud_exporter = executable('pmud-exporter',
    'collector.c', 'gzip.c', 'listener.c', 'main.c', 'options.c', 'peers.c', 'plan.c', 'server.c',
    dependencies: [exporter_page, microhttpd, zlib],
    install_rpath: libpmud_rpath,
    install: true)
endif
