project('gst-saliency', 'cpp', 'c',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0',
  default_options: ['c_std=c2x', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=2'])

api_version = '0'
cpp = meson.get_compiler('cpp')
pkgconfig = import('pkgconfig')

# No distribution that ./run sets up has GCC 16 itself, and its packages must be built with its own.
oldest_gcc = get_option('distribution_compiler') ? '12' : '16'
if cpp.get_id() == 'gcc' and cpp.version().version_compare('< ' + oldest_gcc)
  error('GCC 16 is required, but this is ' + cpp.version() +
        '; -Ddistribution_compiler=true allows 12 or later')
endif
# Debian 12's Meson does not know this value of cpp_std.
add_project_arguments('-std=c++23', language: 'cpp')

add_project_arguments('-DSALIENCY_VERSION="@0@"'.format(meson.project_version()), language: 'cpp')
# Options structs are filled by name, and leave the rest to their defaults.
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')

# Installed files find the libraries under any prefix, with no change to the loader's path.
libdir = get_option('prefix') / get_option('libdir')
rpath = get_option('prefix') == '/usr' ? '' : libdir

fmt_dep = dependency('fmt', include_type: 'system')
glib_dep = dependency('glib-2.0', version: '>= 2.68', include_type: 'system')
json_dep = dependency('nlohmann_json', include_type: 'system')
eigen_dep = dependency('eigen3', version: '>= 3.4', include_type: 'system')
threads_dep = dependency('threads')
gst_deps = []
foreach name : ['gstreamer-1.0', 'gstreamer-base-1.0', 'gstreamer-video-1.0']
  gst_deps += dependency(name, version: '>= 1.22', include_type: 'system',
                         required: get_option('plugins'))
endforeach

root_include = include_directories('.')

# For each part that a missing library turns off, what it needs.
left_out = {}

subdir('presets')
subdir('lib')
subdir('plugins')
subdir('media')
subdir('trainer')
subdir('tools')
subdir('python')
subdir('examples')
subdir('tests')

summary(left_out, section: 'Left out, with what each needs')
