proto = declare_dependency(
  link_with: static_library('proto', 'framer.c', 'json_scan.c', 'protocol.c',
    dependencies: base, pic: true),
  dependencies: base)

# The daemon serves the OpenRPC document from a string, without the file's line breaks.
openrpc_lines = []
foreach line : import('fs').read('openrpc.json').split('\n')
  openrpc_lines += line.strip().replace('\\', '\\\\').replace('"', '\\"')
endforeach
configure_file(output: 'openrpc.h',
  configuration: {'PROTO_OPENRPC': '"' + ''.join(openrpc_lines) + '"'})
install_data('openrpc.json')
