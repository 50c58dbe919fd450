gtest_dep = dependency('gtest', include_type: 'system', required: get_option('tests'))
if not gtest_dep.found()
  if get_option('tests').allowed()
    left_out += {'The tests': 'GoogleTest'}
  endif
  subdir_done()
endif
gtest_main_dep = dependency('gtest', main: true, include_type: 'system')

test_env = environment({'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
                        'SVT_LOG': '1'})
test_args = ['-DTEST_DATA="@0@"'.format(meson.current_source_dir() / 'data')]
# The tests' own loops are small; the time would go into optimising them.
quick_build = ['optimization=1']

libsupport = static_library('support', 'support/footage.cpp', 'support/networks.cpp',
  'support/pictures.cpp',
  dependencies: [glib_dep, gtest_dep, internal_dep])
support_dep = declare_dependency(link_with: libsupport, include_directories: '.',
                                 dependencies: [glib_dep, gtest_dep, internal_dep])

test('library',
  executable('library-test', 'lib/allocation_test.cpp', 'lib/attention_test.cpp',
    'lib/bars_test.cpp', 'lib/growth_test.cpp', 'lib/importance_test.cpp', 'lib/shots_test.cpp',
    'lib/core_test.cpp', 'lib/features_test.cpp', 'lib/image_test.cpp', 'lib/lcksvd_test.cpp',
    'lib/manifold_test.cpp', 'lib/model_test.cpp', 'lib/network_test.cpp',
    'lib/framing_test.cpp', 'lib/plan_test.cpp', 'lib/window_scaler_test.cpp', 'lib/window_test.cpp',
    cpp_args: test_args,
    dependencies: [eigen_dep, gtest_main_dep, support_dep],
    override_options: quick_build),
  suite: 'library', timeout: 600)

# This one sees only the public headers and the shared library.
test('api',
  executable('api-test', 'api_test.cpp',
    cpp_args: test_args,
    dependencies: [gtest_main_dep, saliency_dep],
    override_options: quick_build),
  suite: 'library')

if have_tool
  test_env.prepend('PATH', meson.project_build_root() / 'tools')
  test('trainer',
    executable('trainer-test', 'trainer/learning_test.cpp', 'trainer/table_test.cpp',
      'trainer/gradient_test.cpp', 'trainer/teaching_test.cpp', 'trainer/trainer_test.cpp',
      cpp_args: test_args,
      dependencies: [gtest_main_dep, support_dep, trainer_dep],
      override_options: quick_build),
    suite: 'trainer', timeout: 600)
endif

if get_option('fuzzers')
  subdir('fuzz')
endif

if not have_plugins
  subdir_done()
endif
test_env.prepend('GST_PLUGIN_PATH', plugin_dir)
gst_app_dep = dependency('gstreamer-app-1.0', include_type: 'system')
gst_check_dep = dependency('gstreamer-check-1.0', include_type: 'system')
gst_controller_dep = dependency('gstreamer-controller-1.0', include_type: 'system')
check = executable('element-test', 'check/analyser_test.cpp', 'check/attach_test.cpp',
  'check/consumers_test.cpp', 'check/faults_test.cpp', 'check/filter_test.cpp', 'check/harness.cpp',
  'check/lifecycle_test.cpp', 'check/look_ahead_test.cpp', 'check/meta_test.cpp',
  'check/orientation_test.cpp', 'check/roi_test.cpp', 'check/time_test.cpp', 'check/debug_test.cpp',
  'check/analytics_test.cpp', 'check/reframe_test.cpp',
  'check/encoding.cpp', 'check/encoder_test.cpp',
  'x264' in encoders ? 'check/x264_test.cpp' : [],
  'x265' in encoders ? 'check/x265_test.cpp' : [],
  'svtav1' in encoders ? 'check/svtav1_test.cpp' : [],
  get_option('b_sanitize') == 'thread' ? 'check/visible_locks.cpp' : [],
  export_dynamic: true,
  dependencies: [analytics_dep, common_dep, gst_app_dep, gst_check_dep, gst_controller_dep, json_dep, support_dep],
  override_options: quick_build)
foreach name, filter : {'elements': '-*Faults*:Lifecycle*:Paper*:*Encoder*', 'encoders': '*Encoder*',
                        'lifecycle': 'Lifecycle*',
                        'faults': 'Quick/Faults*', 'paper': 'Paper*'}
  test(name, check, args: '--gtest_filter=' + filter, env: test_env, depends: plugins,
       suite: 'elements', timeout: 900)
endforeach

executable('soak', 'soak.cpp', dependencies: [common_dep], override_options: quick_build)

if have_tool
  subdir('benchmarks')
endif

if have_python
  test_env.prepend('PYTHONPATH', python_path)
  test('python', python, args: ['-B', '-m', 'unittest', 'test_package'], env: test_env,
       workdir: meson.current_source_dir() / 'python', depends: [plugins, python_package],
       suite: 'python', timeout: 300)
endif

# These drive the built programs as a user would, with ffmpeg and PyGObject.
system_python = find_program('/usr/bin/python3', 'python3', required: get_option('tests'))
if system_python.found() and have_tool and 'x264' in encoders and have_examples
  test_env.set('SALIENCY_BUILD', meson.project_build_root())
  foreach name : ['clips', 'commands', 'data_sets', 'examples', 'download', 'layout', 'manual', 'pictures',
                  'planes', 'reframe', 'shrink', 'teaching', 'videos']
    test(name, system_python, args: ['-B', '-m', 'unittest', 'test_' + name], env: test_env,
         workdir: meson.current_source_dir() / 'cli', depends: [libsaliency, plugins, tool],
         suite: 'programs', timeout: 600)
  endforeach
endif
