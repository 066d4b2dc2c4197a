test('unit-config',
  executable('test-config', 'files.c', 'forms.c', 'main.c', 'mistakes.c', 'sample.c',
    dependencies: [test_support, daemon_core]),
  suite: 'unit')
