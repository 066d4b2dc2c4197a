cgroup_names = declare_dependency(
  link_with: static_library('cgroup-names', 'cgroup_names.c', 'cgroup_path.c', 'kubelet_logs.c',
    dependencies: [base, jansson]),
  dependencies: [base, jansson])
