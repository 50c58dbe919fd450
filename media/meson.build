tools = get_option('tools').require(have_plugins, error_message: 'the tool needs the plugins')
have_tool = false
if tools.disabled()
  if get_option('tools').allowed()
    left_out += {'The tool gst-saliency': 'the elements'}
  endif
  subdir_done()
endif
tool_deps = {'libcsv': cpp.find_library('csv', has_headers: 'csv.h', required: tools)}
foreach name, version : {'gstreamer-app-1.0': [], 'gstreamer-audio-1.0': [], 'libcurl': '>= 7.85',
                         'libturbojpeg': [], 'matio': [], 'opencv4': [], 'vips-cpp': [], 'zlib': []}
  tool_deps += {name: dependency(name, version: version, include_type: 'system', required: tools)}
endforeach
missing = []
foreach name, dep : tool_deps
  missing += dep.found() ? [] : name
endforeach
have_tool = missing.length() == 0
if not have_tool
  left_out += {'The tool gst-saliency': ', '.join(missing)}
  subdir_done()
endif

libmedia = static_library('media',
  'av1_record.cpp', 'cadence.cpp', 'clip_reader.cpp', 'clip_source.cpp', 'containers.cpp', 'decoder_watch.cpp',
  'decoding.cpp', 'images.cpp', 'mp4_index.cpp', 'nameless_file.cpp', 'pictures.cpp',
  'sound_tracks.cpp', 'tags.cpp', 'tone_map_element.cpp', 'track_end.cpp', 'transcode.cpp', 'video_codecs.cpp',
  'video_pass.cpp',
  # libvips' old names are macros, and one of them is Rect.
  cpp_args: ['-DVIPS_DISABLE_COMPAT', '-DSALIENCY_PLUGIN_DIR="@0@"'.format(libdir / 'gstreamer-1.0')],
  include_directories: root_include,
  dependencies: [tool_deps['gstreamer-app-1.0'], tool_deps['gstreamer-audio-1.0'],
                 tool_deps['libturbojpeg'], tool_deps['opencv4'], tool_deps['vips-cpp'], video_dep])
media_dep = declare_dependency(link_with: libmedia, include_directories: root_include,
                               dependencies: [glib_dep, internal_dep, tool_deps['opencv4']])
