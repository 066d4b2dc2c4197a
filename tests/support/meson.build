test_support = declare_dependency(
  compile_args: '-DHAVE_BPF=@0@'.format(have_bpf.to_int()),
  link_with: static_library('test-support', 'suite.c', dependencies: [base, check]),
  dependencies: [base, check, libm])
