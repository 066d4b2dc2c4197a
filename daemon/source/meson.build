subdir('process')
