sys_root = meson.get_external_property('sys_root', '')
multiarch = run_command(cc.cmd_array(), '-print-multiarch', check: false).stdout().strip()
bpf_flags = [
  '-target', host_machine.endian() == 'little' ? 'bpfel' : 'bpfeb', '-mcpu=v3', '-O2', '-ffreestanding',
  # The types that libbpf matches with the kernel's come with the debugging information.
  '-g', '-ffile-prefix-map=@0@=.'.format(meson.project_source_root()), '-fdebug-compilation-dir=.',
  '-Wall', '-Wextra', '-I' + meson.project_source_root(),
  '-idirafter', sys_root + '/usr/include' / multiarch, '-idirafter', sys_root + '/usr/include',
  '-idirafter', libbpf.get_variable('includedir')]
if get_option('werror')
  bpf_flags += '-Werror'
endif

bpf_object = custom_target(input: 'attribution.bpf.c', output: 'attribution.bpf.o',
  depfile: 'attribution.d',
  command: [clang, bpf_flags, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
bpf_bytes = custom_target(input: bpf_object, output: 'attribution.inc', capture: true,
  command: ['sh', '-c', 'od -An -v -tu1 "$0" | sed "s/[0-9][0-9]*/&,/g"', '@INPUT@'])
