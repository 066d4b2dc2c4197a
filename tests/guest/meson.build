# These run in QEMU guests. They also build on x86, so that its compilers and linters see them.
if host_machine.cpu_family() not in ['aarch64', 'arm', 'ppc64', 'x86', 'x86_64']
  subdir_done()
endif

subdir('workload')

executable('guest-tests', 'counting.c', 'guest.c', 'harm.c', 'hotplug.c', 'lending.c', 'models.c',
  'multiplexing.c', 'selftest.c', 'suite.c', 'systemd.c', 'targets.c', 'cgroups.c',
  dependencies: [e2e_support, known_work])
