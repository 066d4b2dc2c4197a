kernel_dependencies = [base, helper_dependencies, dependency('threads')]
linux_kernel = declare_dependency(
  link_with: static_library('linux-kernel', helper_sources,
    'bpf.c', 'cgroups.c', 'charges.c', 'clock.c', 'events.c', 'process_tree.c', 'kernel.c',
    'lingering.c', 'loading.c', 'mounts.c', 'notices.c', 'plans.c', 'spin.c', 'tasks.c',
    'uevents.c',
    dependencies: kernel_dependencies),
  dependencies: kernel_dependencies)
