if not have_tool
  subdir_done()
endif

trainer_modules = {
  'common': ['job', 'matrix'],
  'data': ['boxes', 'data_set', 'fixation_mat', 'fixation_table', 'folder', 'table',
           'table_numbers', 'training_set'],
  'scores': ['contact_sheet', 'evaluation', 'rate_curve'],
  'dictionary': ['ica', 'ksvd', 'lcksvd', 'manifold_trainer', 'sampling'],
  'network': ['augment', 'backbone', 'backward', 'descent', 'example_cache', 'example_order',
              'examples', 'initial_weights', 'map_loss', 'optimiser', 'refine', 'refine_recipe',
              'targets', 'teacher', 'viewpoint', 'weight_gradient'],
}
trainer_sources = files('recipe.cpp')
foreach folder, modules : trainer_modules
  foreach module : modules
    trainer_sources += files(folder / module + '.cpp')
  endforeach
endforeach

libtrainer = static_library('trainer', trainer_sources,
  cpp_args: ['-fno-math-errno', '-fno-trapping-math'],
  implicit_include_directories: false,
  dependencies: [eigen_dep, json_dep, media_dep, tool_deps['libcsv'], tool_deps['matio'],
                 tool_deps['zlib']])
trainer_dep = declare_dependency(link_with: libtrainer, dependencies: [eigen_dep, media_dep])
