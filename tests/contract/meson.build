contract = static_library('contract', 'attribution.c', 'basics.c', 'contract.c', 'counters.c', 'rotation.c',
  'targets.c', dependencies: [base, check])

contract_sim = executable('contract-sim', 'simulated.c', link_whole: contract,
  dependencies: [test_support, sim_kernel])
foreach model : ['arm64', 'cortex-a7']
  test('contract-' + model, contract_sim, env: {'CONTRACT_MODEL': model}, suite: 'sim')
endforeach

contract_linux = executable('contract-linux', 'linux.c', 'workers.c', link_whole: contract,
  dependencies: [test_support, linux_kernel])
test('contract-linux', contract_linux, suite: 'e2e')
