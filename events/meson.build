# A table's rows leave out the fields that do not apply to them.
events = declare_dependency(
  link_with: static_library('events',
    'expression.c', 'formula.c', 'model.c', 'name.c', 'perf_names.c', 'portable.c', 'suggest.c',
    'amd.c', 'arm64.c', 'armv7.c', 'intel.c', 'mips74k.c', 'skylake.c', 'xtensa.c',
    c_args: '-Wno-missing-field-initializers',
    dependencies: [base, proto, libm]),
  dependencies: [base, proto, libm])
