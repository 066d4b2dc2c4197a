proto = declare_dependency(
  link_with: static_library('proto', 'framer.c', 'protocol.c', dependencies: base, pic: true),
  dependencies: base)
