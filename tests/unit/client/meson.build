fake_daemon = declare_dependency(
  link_with: static_library('fake-daemon', 'fake.c', dependencies: test_support),
  dependencies: test_support)

test('client',
  executable('test-client', 'cases.c', 'connection.c', 'display.c', 'methods.c', 'names.c',
    'page.c', 'readings.c',
    dependencies: [exporter_page, fake_daemon, pmuctl_display, jansson]),
  suite: 'unit')

test('selftest',
  executable('test-selftest', 'selftest.c', dependencies: [test_support, pmuctl_display]),
  suite: 'unit')
