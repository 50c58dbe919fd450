opencv_dep = dependency('opencv4', include_type: 'system', required: get_option('tools'))
media_deps = [opencv_dep]
foreach name : ['libavcodec', 'libavformat', 'libavutil', 'libswscale', 'vips-cpp']
  media_deps += dependency(name, include_type: 'system', required: get_option('tools'))
endforeach
have_media = have_plugins
foreach dep : media_deps
  have_media = have_media and dep.found()
endforeach
if not have_media
  subdir_done()
endif

libmedia = static_library('media', 'clip_reader.cpp', 'demuxer.cpp', 'pictures.cpp', 'timeline.cpp',
  include_directories: root_include,
  dependencies: [glib_dep, internal_dep, media_deps])
media_dep = declare_dependency(link_with: libmedia, include_directories: root_include,
                               dependencies: [glib_dep, internal_dep, opencv_dep])
