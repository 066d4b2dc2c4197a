daemon_sources += files('config.c', 'lists.c', 'sections.c', 'settings.c', 'source.c', 'syntax.c')
