config_sources = files(
  'config.c', 'lists.c', 'sections.c', 'settings.c', 'source.c', 'spelling.c', 'syntax.c')
inih = dependency('inih')
daemon_sources += config_sources
daemon_dependencies += inih
