foreach folder : ['examples', 'grafana', 'prometheus']
  install_subdir(folder, install_dir: get_option('datadir') / 'pmud')
endforeach
