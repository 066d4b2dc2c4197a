wrap_arguments = []
foreach name : [
  'calloc', 'free', 'malloc', 'realloc', 'reallocarray', 'strdup', 'strndup', 'vasprintf',
  'accept4', 'bind', 'flock', 'fopen64', 'fstat64', 'getsockopt', 'listen', 'lstat64', 'open64',
  'recv', 'send', 'socket', 'uv_poll_init',
  'daemon_free', 'daemon_new', 'daemon_reload', 'log_limited', 'uv_run',
]
  wrap_arguments += '-Wl,--wrap=' + name
endforeach

test('faults',
  executable('test-faults', 'faults.c', 'requests.c', 'run.c', 'scenes.c', 'test_faults.c',
    dependencies: [test_support, sim_harness], link_args: wrap_arguments),
  suite: 'sim', timeout: 600)
