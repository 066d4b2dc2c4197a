executable('accuracy-simulated', 'simulated.c', dependencies: counting_support)
executable('accuracy-traces', 'recordings.c', 'traces.c', dependencies: counting_support)
