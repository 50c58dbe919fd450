hwy_dep = dependency('libhwy', version: '>= 1.0.3', include_type: 'system')
gio_dep = dependency('gio-2.0', include_type: 'system')

# The kernels keep vectors in arrays, which scalable vectors do not allow; those processors have
# NEON. The fallback is EMU128, because SCALAR has no 16-bit lanes. No kernel needs AES.
hwy_args = [
  '-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)',
  '-DHWY_BROKEN_EMU128=0',
  '-DHWY_DISABLE_PCLMUL_AES',
]

# NEON is always there, so nothing is chosen at run time. Highway marks its NEON functions as
# needing the crypto extension, and GCC inlines them only into code that does too; none is emitted.
if host_machine.cpu_family() == 'aarch64'
  hwy_args += ['-DHWY_COMPILE_ONLY_STATIC', '-march=armv8-a+crypto']
endif

lib_modules = {
  'core': ['files', 'plane_math', 'product', 'settings', 'simd', 'text', 'thread_pool'],
  'image': ['colour', 'density', 'filter', 'frame', 'glimpse', 'gray_reader', 'picture',
            'resampler', 'row_filter', 'row_sums', 'sample_rows', 'scaler', 'tone_mapper',
            'window_scaler'],
  'features': ['center_surround', 'exposure', 'extractor', 'hog', 'motion', 'pixels', 'rarity'],
  'model': ['model', 'model_file', 'presets', 'prior'],
  'network': ['cell_kernels', 'convolution', 'graph', 'graph_reader', 'memory_plan', 'network',
              'network_model', 'windows', 'winograd'],
  'lcksvd': ['feature_windows', 'omp', 'omp_model', 'stack'],
  'manifold': ['graph', 'lpp', 'manifold_model'],
  'analysis': ['bars', 'clock', 'mapper', 'picture_change', 'registry', 'shots', 'smoother',
               'stream', 'thumbnail'],
  'regions': ['regions'],
  'framing': ['camera', 'casting', 'composer', 'composition', 'face_cues', 'face_tracker',
              'patches', 'plan', 'plan_file', 'plan_recorder', 'planner', 'rail', 'spotter',
              'subtitles', 'survey'],
  'importance': ['contrast', 'offset_grid', 'qp_offsets'],
  'scores': ['scores'],
  'drawing': ['blender', 'colormap', 'gray_painter', 'overlay_painter'],
}
lib_sources = []
foreach folder, modules : lib_modules
  foreach module : modules
    lib_sources += files(folder / module + '.cpp')
  endforeach
endforeach

# The plugins, the trainer and the tests link all of the code, and take what they need of it. Only
# programs from elsewhere use the shared library, which exports nothing but include/.
lib_include = include_directories('.', 'include')
libinternal = static_library('saliency-internal', lib_sources, preset_sources,
  cpp_args: [hwy_args, '-fno-math-errno', '-fno-semantic-interposition'],
  include_directories: lib_include,
  dependencies: [eigen_dep, fmt_dep, gio_dep, glib_dep, hwy_dep, json_dep, threads_dep],
  gnu_symbol_visibility: 'inlineshidden')
internal_dep = declare_dependency(link_with: libinternal, include_directories: lib_include,
                                  dependencies: [fmt_dep, threads_dep])

libapi = static_library('saliency-api', 'api/analyser.cpp', 'api/uses.cpp',
  dependencies: internal_dep,
  gnu_symbol_visibility: 'inlineshidden')
# The public API for what must work without the shared library beside it.
api_dep = declare_dependency(link_with: libapi, include_directories: 'include')

libsaliency = shared_library('saliency-' + api_version,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'api/exports.map',
  link_depends: 'api/exports.map',
  link_whole: [libapi, libinternal],
  version: meson.project_version(),
  install: true)
saliency_dep = declare_dependency(link_with: libsaliency, include_directories: 'include')

install_subdir('include', strip_directory: true,
               install_dir: get_option('includedir') / 'saliency-' + api_version)
pkgconfig.generate(
  name: 'saliency',
  filebase: 'saliency-' + api_version,
  description: 'Predicts where people look in pictures and video',
  libraries: ['-L${libdir}', '-lsaliency-' + api_version],
  subdirs: 'saliency-' + api_version)
