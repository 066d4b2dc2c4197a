if is_disabler(pmud_exporter)
  subdir_done()
endif

# Both suites need Prometheus's programs, and fail without them.
bridge_support = declare_dependency(
  link_with: static_library('bridge-support', 'bridge.c', 'http.c',
    dependencies: e2e_support),
  compile_args: ['-DMONITORING="@0@"'.format(meson.project_source_root() / 'monitoring'),
    '-DPMUD_SIM="@0@"'.format(pmud_sim.full_path())],
  dependencies: e2e_support)

test('bridge',
  executable('test-bridge', 'cgroups.c', 'clients.c', 'outages.c', 'sessions.c', 'test_bridge.c',
    'usage.c',
    dependencies: [bridge_support, zlib]),
  env: e2e_env, depends: [pmud, pmud_exporter, pmud_sim], suite: 'e2e', timeout: 300)

# It is the longest test, and mostly asleep, so it starts first.
test('prometheus',
  executable('test-prometheus', 'fleet.c', 'prometheus.c', 'test_prometheus.c',
    c_args: '-DRULE_TESTS="@0@"'.format(meson.current_source_dir()),
    dependencies: [bridge_support, sim_kernel]),
  env: e2e_env, depends: [pmud, pmud_exporter, pmud_sim], suite: 'e2e', timeout: 300, priority: 10)
