executable('accuracy-simulated', 'simulated.c', dependencies: counting_support)
