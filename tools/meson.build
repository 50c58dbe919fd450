if not have_trainer
  subdir_done()
endif

tool_sources = ['clip_table.cpp', 'crop.cpp', 'eval.cpp', 'inspect.cpp', 'main.cpp', 'options.cpp',
                'predict.cpp', 'train.cpp']
tool_deps = [json_dep, train_dep]
tool_args = []
if have_plugins
  tool_sources += 'bits.cpp'
  tool_deps += [gst_app_dep, gst_deps]
  tool_args += '-DHAVE_GSTREAMER'
endif

tool = executable('gst-saliency', tool_sources,
  cpp_args: tool_args,
  dependencies: tool_deps,
  install: true,
  install_rpath: rpath)

install_man('gst-saliency.1')
install_data('gst-saliency.bash', rename: 'gst-saliency',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions')
