sim_kernel_sources = files(
  'attribution.c',
  'amd.c', 'amount.c', 'arena.c', 'arm.c', 'cgroup.c', 'clock.c', 'cpu.c', 'decode.c', 'event.c',
  'files.c', 'handles.c', 'hotplug.c', 'inherit.c', 'intel.c', 'load.c', 'machine.c', 'mips.c',
  'models.c', 'noncore.c', 'open.c', 'power.c', 'rates.c', 'riscv.c', 'competitor.c', 'schedule.c', 'assignment.c', 'sensors.c',
  'shape.c', 'sysfs.c', 'task.c', 'truth.c', 'work.c', 'xtensa.c')

# Linked whole, so that it satisfies the daemon's library wherever that stands on the link line. A
# table's rows leave out the fields that do not apply to them.
sim_kernel = declare_dependency(
  link_whole: static_library('sim-kernel', sim_kernel_sources,
    c_args: '-Wno-missing-field-initializers', dependencies: [base, libm]),
  dependencies: [base, libm])

test('simulator',
  executable('test-simulator', 'tests/loads.c', 'tests/machines.c', 'tests/support.c',
    'tests/work.c',
    dependencies: [test_support, sim_kernel]),
  suite: 'sim')
