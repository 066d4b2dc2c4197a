# These run in QEMU guests. They also build on x86, so that its compilers and linters see them.
if host_machine.cpu_family() not in ['aarch64', 'arm', 'x86', 'x86_64']
  subdir_done()
endif

subdir('workload')
