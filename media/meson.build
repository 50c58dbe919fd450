tools = get_option('tools').require(have_plugins, error_message: 'the tool needs the plugins')
opencv_dep = dependency('opencv4', include_type: 'system', required: tools)
vips_dep = dependency('vips-cpp', include_type: 'system', required: tools)
jpeg_dep = dependency('libturbojpeg', include_type: 'system', required: tools)
have_media = opencv_dep.found() and vips_dep.found() and jpeg_dep.found()
if not have_media
  subdir_done()
endif

libmedia = static_library('media',
  'av1_record.cpp', 'cadence.cpp', 'clip_reader.cpp', 'clip_source.cpp', 'containers.cpp', 'decoder_watch.cpp',
  'decoding.cpp', 'images.cpp', 'mp4_index.cpp', 'nameless_file.cpp', 'pictures.cpp',
  'sound_tracks.cpp', 'tags.cpp', 'tone_map_element.cpp', 'track_end.cpp', 'transcode.cpp', 'video_codecs.cpp',
  'video_pass.cpp',
  cpp_args: '-DSALIENCY_PLUGIN_DIR="@0@"'.format(libdir / 'gstreamer-1.0'),
  include_directories: root_include,
  dependencies: [dependency('gstreamer-audio-1.0', include_type: 'system'), gst_app_dep, jpeg_dep,
                 opencv_dep, video_dep, vips_dep])
media_dep = declare_dependency(link_with: libmedia, include_directories: root_include,
                               dependencies: [glib_dep, internal_dep, opencv_dep])
