daemon_sources += files('call.c', 'closer.c', 'connection.c', 'decode.c', 'emit.c', 'message.c',
  'pidfds.c', 'quota.c', 'request.c', 'send_queue.c', 'server.c', 'user.c')
daemon_dependencies += [proto, dependency('threads')]
