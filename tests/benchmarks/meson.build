benchmark_program = executable('saliency-benchmark',
  'commands.cpp', 'elements.cpp', 'main.cpp', 'stages.cpp', 'streams.cpp',
  dependencies: [common_dep, gst_check_dep, trainer_dep])
benchmark('speed', benchmark_program, env: test_env, depends: [plugins, tool], timeout: 900,
          verbose: true)
