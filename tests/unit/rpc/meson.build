test('unit-rpc',
  executable('test-rpc', 'clock.c', 'document.c', 'framing.c', 'logging.c', 'main.c', 'messages.c',
    'outbox.c', 'writing.c',
    dependencies: [test_support, sim_harness]),
  suite: 'unit', timeout: 120)
