test('e2e-config',
  executable('test-standing', 'checks.c', 'main.c', 'standing.c',
    dependencies: e2e_support),
  env: e2e_env,
  suite: 'e2e',
  timeout: 300)
