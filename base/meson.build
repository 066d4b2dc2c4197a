base = declare_dependency(
  include_directories: root,
  link_with: static_library('base', 'buffer.c', 'cpuset.c', 'error.c', 'escape.c', 'files.c',
    'library.c', 'log.c', 'spin.c',
    include_directories: root, pic: true))
