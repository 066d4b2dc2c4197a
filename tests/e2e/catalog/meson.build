test('catalog', executable('test-e2e-catalog', 'catalog.c', dependencies: e2e_support),
  env: e2e_env, depends: [pmud, pmuctl], suite: 'e2e')
