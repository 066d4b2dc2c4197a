scdoc = find_program('scdoc', required: get_option('man'), native: true)
if not scdoc.found()
  subdir_done()
endif

pages = ['pmuctl.1', 'libpmud.3', 'pmud.conf.5', 'pmud.8']
if is_variable('pmud_exporter')
  pages += 'pmud-exporter.8'
endif

foreach page : pages
  custom_target(page, input: page + '.scd', output: page,
    command: scdoc, feed: true, capture: true,
    install: true, install_dir: get_option('mandir') / 'man' + page.split('.')[-1])
endforeach
