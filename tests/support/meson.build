test_support = declare_dependency(
  link_with: static_library('test-support', 'suite.c', dependencies: [base, check]),
  dependencies: [base, check, libm])
