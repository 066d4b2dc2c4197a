helper_sources = files('helper.c', 'policy.c', 'privilege.c', 'protocol.c', 'server.c')
helper_dependencies = [dependency('libcap')]

# The program reads the kernel's pointers as 64 bits, and the loader opens libbpf at run time.
bpf = get_option('bpf')
have_bpf = false
if cc.sizeof('void *') == 8 and not get_option('prefer_static')
  libbpf = dependency('libbpf', version: '>= 1.0', required: bpf)
  clang = find_program('clang', native: true, required: bpf)
  have_bpf = libbpf.found() and clang.found()
endif

if have_bpf
  subdir('bpf')
  helper_sources += [files('loader.c'), bpf_bytes]
  helper_dependencies += [libbpf.partial_dependency(compile_args: true), dependency('dl')]
else
  helper_sources += files('loader_absent.c')
endif
