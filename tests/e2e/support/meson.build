e2e_dependencies = [test_support, proto, jansson]
e2e_support = declare_dependency(
  link_with: static_library('e2e-support',
    'client.c', 'daemon.c', 'host.c', 'process.c', 'tree.c',
    dependencies: e2e_dependencies),
  dependencies: e2e_dependencies)

# Tests find the programs on PATH, so that they also run against installed ones and in guests.
e2e_env = environment()
foreach folder : ['daemon', 'client/pmuctl', 'client/exporter']
  e2e_env.prepend('PATH', meson.project_build_root() / folder)
endforeach
