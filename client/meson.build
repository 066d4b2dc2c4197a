subdir('lib')
subdir('pmuctl')
subdir('exporter')
