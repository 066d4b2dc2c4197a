daemon_sources += files('loop.c')
