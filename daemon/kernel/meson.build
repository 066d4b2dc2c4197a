linux_kernel = declare_dependency(
  link_with: static_library('linux-kernel', helper_sources,
    'cgroups.c', 'clock.c', 'events.c', 'family.c', 'kernel.c', 'mounts.c', 'notices.c',
    'tasks.c', 'uevents.c',
    dependencies: [base, libcap]),
  dependencies: [base, libcap])
