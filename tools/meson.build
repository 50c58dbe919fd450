if not have_trainer
  subdir_done()
endif

tool = executable('gst-saliency',
  'eval.cpp', 'inspect.cpp', 'main.cpp', 'options.cpp', 'predict.cpp', 'train.cpp',
  dependencies: [json_dep, train_dep],
  install: true,
  install_rpath: rpath)
