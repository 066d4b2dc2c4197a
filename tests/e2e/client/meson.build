agent = executable('agent', meson.project_source_root() / 'docs/examples/agent.c',
  dependencies: libpmud)

client_env = e2e_env
client_env.set('PMUD_SOURCE', meson.project_source_root())
client_env.prepend('PATH', meson.current_build_dir(), meson.project_build_root() / 'tests/sim/harness')

test('pmuctl',
  executable('test-pmuctl', 'commands.c', 'extras.c', 'output.c', 'perf_options.c',
    'recipes.c', 'shell.c', 'stat.c', 'top.c',
    dependencies: [e2e_support, fake_daemon]),
  env: client_env,
  depends: [agent, pmuctl, pmud, pmud_sim],
  suite: 'e2e',
  timeout: 300)
