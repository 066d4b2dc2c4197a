sim_harness = declare_dependency(
  link_with: static_library('sim-harness', 'client.c', 'harness.c',
    dependencies: [base, jansson, libuv]),
  dependencies: [daemon_core, proto, sim_kernel])

pmud_sim = executable('pmud-sim', 'main.c', '../../../daemon/service/run.c',
  '../../../daemon/service/systemd_absent.c',
  c_args: event_tables_args,
  dependencies: [daemon_core, proto, sim_kernel])
