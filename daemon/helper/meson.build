helper_sources = files('helper.c', 'policy.c', 'privilege.c', 'protocol.c', 'server.c')
libcap = dependency('libcap')
