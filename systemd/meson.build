bindir = get_option('prefix') / get_option('bindir')
sysconfdir = get_option('prefix') / get_option('sysconfdir')
install_default = find_program('install-default')

meson.add_install_script(install_default, files('pmud.conf'), sysconfdir / 'pmud')

if not dependency('libsystemd', required: get_option('systemd')).found()
  subdir_done()
endif

# systemd looks in lib/ whatever the name of the libraries' folder.
unit_folder = 'lib/systemd/system'
services = ['pmud.service']
if is_variable('pmud_exporter')
  services += 'pmud-exporter.service'
  meson.add_install_script(install_default, files('pmud-exporter'), sysconfdir / 'default')
endif

# The daemon looks in /etc by itself, and there the file is optional.
config_flag = sysconfdir == '/etc' ? '' : ' --config ' + sysconfdir / 'pmud/pmud.conf'
foreach service : services
  configure_file(input: service + '.in', output: service, install_dir: unit_folder,
    configuration: {
      'BINDIR': bindir,
      'SYSCONFDIR': sysconfdir,
      'PMUD': bindir / 'pmud' + config_flag,
      'SANDBOX': import('fs').read('sandbox.in').strip(),
    })
endforeach
install_data('pmud.socket', install_dir: unit_folder)
install_data('sysusers.conf', rename: 'pmud.conf', install_dir: 'lib/sysusers.d')
