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
  'analysis': ['clock', 'mapper', 'picture_change', 'shots'],
  'attention': ['colormap', 'crop_path', 'density', 'gray_map', 'gray_reader', 'overlay', 'prior',
                'qp_offsets', 'regions', 'smoother'],
  'core': ['codes', 'files', 'plane_math', 'product', 'settings', 'simd', 'thread_pool'],
  'features': ['center_surround', 'extractor', 'hog', 'motion', 'pixels', 'rarity'],
  'image': ['bars', 'colour', 'filter', 'frame', 'picture', 'resampler', 'row_filter', 'row_sums',
            'scaler', 'thumbnail', 'wash'],
  'lcksvd': ['correlator', 'feature_windows', 'omp', 'omp_model', 'stack', 'stack_model',
             'stack_shape', 'windows', 'winograd'],
  'manifold': ['graph', 'lpp', 'manifold_model'],
  'model': ['load', 'model', 'model_file', 'presets', 'stream'],
}
lib_sources = []
lib_headers = ['saliency.h', 'core/buffer.h', 'core/error.h', 'core/geometry.h', 'core/planes.h',
               'core/recycler.h', 'core/step.h', 'image/frame_reader.h',
               'analysis/scene_reader.h', 'model/analyser.h']
foreach folder, modules : lib_modules
  foreach module : modules
    lib_sources += files(folder / module + '.cpp')
    lib_headers += folder / module + '.h'
  endforeach
endforeach

lib_include = include_directories('.')
libsaliency = shared_library('saliency-' + api_version, lib_sources, preset_sources,
  cpp_args: [hwy_args, '-fno-math-errno', '-fno-semantic-interposition'],
  dependencies: [eigen_dep, fmt_dep, gio_dep, glib_dep, hwy_dep, json_dep, threads_dep],
  version: meson.project_version(),
  install: true)
saliency_dep = declare_dependency(link_with: libsaliency, include_directories: lib_include,
                                  dependencies: [fmt_dep, threads_dep])

install_headers(lib_headers, subdir: 'saliency-' + api_version, preserve_path: true)
pkgconfig.generate(libsaliency,
  name: 'saliency',
  filebase: 'saliency-' + api_version,
  description: 'Predicts where people look in pictures and video',
  subdirs: 'saliency-' + api_version,
  requires: 'fmt')
