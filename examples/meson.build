rtsp_dep = dependency('gstreamer-rtsp-server-1.0', include_type: 'system',
                      required: get_option('examples'))
have_examples = have_plugins and rtsp_dep.found()
if have_examples
  gst_app_dep = dependency('gstreamer-app-1.0', include_type: 'system')
  executable('rtsp-server', 'rtsp_server.cpp',
    dependencies: [common_dep, gst_app_dep, pbutils_dep, rtsp_dep])
  executable('print-peak', 'print_peak.c', dependencies: meta_dep)
elif get_option('examples').allowed()
  left_out += {'The examples that use GStreamer': have_plugins ? 'gstreamer-rtsp-server' : 'the elements'}
endif
if get_option('examples').allowed()
  executable('library', 'library.cpp', dependencies: saliency_dep)
endif
