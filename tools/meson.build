if not have_tool
  subdir_done()
endif

tool = executable('gst-saliency', 'atom_picture.cpp', 'batch.cpp', 'bits.cpp', 'clip_table.cpp',
  'crop.cpp', 'download.cpp', 'eval.cpp', 'heatmap.cpp', 'hub.cpp', 'inspect.cpp', 'interrupt.cpp',
  'main.cpp', 'npy.cpp', 'options.cpp', 'partial_file.cpp', 'predict.cpp', 'progress.cpp',
  'reframe.cpp', 'shapes.cpp', 'shrink.cpp', 'thumbnail.cpp', 'train.cpp', 'video_output.cpp',
  dependencies: [gst_deps, json_dep, tool_deps['gstreamer-app-1.0'], tool_deps['libcurl'],
                 trainer_dep, video_dep],
  install: true)

install_man('gst-saliency.1')
install_data('gst-saliency.bash', rename: 'gst-saliency',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions')
