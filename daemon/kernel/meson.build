linux_kernel = declare_dependency(
  link_with: static_library('linux-kernel', helper_sources,
    'cgroups.c', 'clock.c', 'events.c', 'family.c', 'kernel.c', 'mounts.c', 'notices.c',
    'spin.c', 'tasks.c', 'uevents.c',
    dependencies: [base, libcap, dependency('threads')]),
  dependencies: [base, libcap, dependency('threads')])
