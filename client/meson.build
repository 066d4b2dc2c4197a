subdir('lib')
subdir('names')
subdir('pmuctl')
subdir('exporter')
