test('unit-rpc',
  executable('test-rpc', 'clock.c', 'document.c', 'framing.c', 'logging.c', 'main.c', 'messages.c',
    'readers.c', 'send_queue.c', 'writing.c',
    dependencies: [test_support, sim_harness],
    link_args: '-Wl,--wrap=session_cursor_size,--wrap=uv_poll_start'),
  suite: 'unit', timeout: 120)
