known_work = declare_dependency(
  link_with: static_library('periodic', 'periodic.c', dependencies: base),
  dependencies: base)

# Static for the guests, where the dynamic loader's instructions would be counted as well.
workload = executable('workload', 'main.c', dependencies: known_work,
  link_args: meson.is_cross_build() ? ['-static'] : [])
