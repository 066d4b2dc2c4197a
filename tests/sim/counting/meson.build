counting_support = declare_dependency(
  link_with: static_library('counting-support', 'experiment.c', 'support.c',
    dependencies: sim_harness),
  dependencies: [sim_harness, libm])
