opencv_dep = dependency('opencv4', include_type: 'system', required: get_option('tools'))
train_deps = [
  cpp.find_library('csv', has_headers: 'csv.h', required: get_option('tools')),
]
foreach name : ['icu-uc', 'libavcodec', 'libavformat', 'libavutil', 'libswscale', 'matio', 'vips-cpp',
                'zlib']
  train_deps += dependency(name, include_type: 'system', required: get_option('tools'))
endforeach
have_trainer = opencv_dep.found()
foreach dep : train_deps
  have_trainer = have_trainer and dep.found()
endforeach
if not have_trainer
  subdir_done()
endif

libtrain = static_library('saliency-train',
  'atom_picture.cpp', 'augment.cpp', 'backward.cpp', 'clip_reader.cpp', 'contact_sheet.cpp',
  'data_set.cpp', 'demuxer.cpp', 'descent.cpp',
  'evaluation.cpp', 'examples.cpp', 'fixation_mat.cpp', 'fixation_table.cpp',
  'ica.cpp', 'job.cpp', 'ksvd.cpp', 'lcksvd.cpp', 'manifold_trainer.cpp', 'map_loss.cpp',
  'matrix.cpp', 'media.cpp', 'optimiser.cpp', 'rate_curve.cpp', 'recipe.cpp', 'refine.cpp',
  'sampling.cpp', 'scores.cpp', 'stack_start.cpp', 'table_numbers.cpp', 'text.cpp',
  'timeline.cpp',
  cpp_args: ['-fno-math-errno', '-fno-trapping-math'],
  dependencies: [eigen_dep, glib_dep, opencv_dep, saliency_dep, train_deps])
train_dep = declare_dependency(link_with: libtrain,
                               dependencies: [eigen_dep, glib_dep, opencv_dep, saliency_dep])
