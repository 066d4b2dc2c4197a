test('e2e-protocol',
  executable('test-protocol', 'abuse.c', 'activation.c', 'jsonrpc.c', 'limits.c', 'main.c',
    'methods.c', 'reads.c', 'fixture.c', 'schema.c', 'socket.c', 'subscriptions.c',
    c_args: [
      '-DSANITIZED=@0@'.format((get_option('b_sanitize') != 'none').to_int()),
      '-DWITH_SYSTEMD=@0@'.format(libsystemd.found().to_int())],
    dependencies: e2e_support),
  env: e2e_env, depends: pmud, suite: 'e2e', timeout: 300)
