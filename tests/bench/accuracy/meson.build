executable('accuracy-simulated', 'simulated.c', dependencies: counting_support)
executable('accuracy-traces', 'recordings.c', 'traces.c', dependencies: counting_support)
if is_variable('known_work')
  foreach name : ['attributed', 'bursts']
    executable('accuracy-' + name, name + '.c', 'witness.c', '../../guest/guest.c',
      dependencies: [e2e_support, known_work])
  endforeach
endif
