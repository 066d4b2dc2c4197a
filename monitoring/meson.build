foreach folder : ['examples', 'grafana', 'kubernetes', 'prometheus']
  install_subdir(folder, install_dir: get_option('datadir') / 'pmud',
    exclude_files: 'components/prometheus-operator/make-rules')
endforeach
