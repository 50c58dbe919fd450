have_plugins = gst_deps[0].found() and gst_deps[1].found() and gst_deps[2].found()
encoders = []
if not have_plugins
  if get_option('plugins').allowed()
    left_out += {'The elements': 'GStreamer 1.22 and its base plugins'}
  endif
  subdir_done()
endif

# One library registers the meta for all the plugins and for applications.
libgstsaliency = shared_library('gstsaliency-' + api_version, 'meta/geometry.cpp', 'meta/meta.cpp',
  include_directories: 'meta',
  dependencies: gst_deps,
  version: meson.project_version(),
  install: true)
meta_dep = declare_dependency(link_with: libgstsaliency, include_directories: 'meta',
                              dependencies: gst_deps)
install_headers('meta/gst/saliency/saliency.h', subdir: 'gstreamer-1.0/gst/saliency')
pkgconfig.generate(libgstsaliency,
  name: 'gstreamer-saliency',
  filebase: 'gstreamer-saliency-' + api_version,
  description: 'Access to the attention maps on GStreamer buffers',
  subdirs: 'gstreamer-1.0',
  requires: 'gstreamer-1.0')

analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.24', include_type: 'system',
                           required: false)
if not analytics_dep.found()
  left_out += {'Regions as GstAnalytics detections': 'gstreamer-analytics 1.24'}
endif
analytics_args = analytics_dep.found() ? ['-DHAVE_GST_ANALYTICS'] : []
# GStreamer's frames as the library sees them. The tool reads clips with this too.
libvideo = static_library('video', 'video/frame_clock.cpp', 'video/orientation.cpp', 'video/video.cpp',
  dependencies: [gst_deps, internal_dep],
  gnu_symbol_visibility: 'hidden')
video_dep = declare_dependency(link_with: libvideo, include_directories: '.',
                               dependencies: [gst_deps, internal_dep])

libcommon = static_library('common', 'common/detections.cpp', 'common/element.cpp',
  'common/map_meta.cpp', 'common/properties.cpp', 'common/region_meta.cpp',
  cpp_args: analytics_args,
  dependencies: [analytics_dep, meta_dep, video_dep],
  gnu_symbol_visibility: 'hidden')
common_dep = declare_dependency(link_with: libcommon, dependencies: [meta_dep, video_dep])

plugin_args = ['-DPACKAGE="@0@"'.format(meson.project_name())]
preset_dir = get_option('datadir') / 'gstreamer-1.0' / 'presets'
plugin_options = {
  'gnu_symbol_visibility': 'hidden',
  # The plugin's copy of the library must not meet another in the same process.
  'link_args': '-Wl,--exclude-libs,ALL',
  'install': true,
  'install_dir': get_option('libdir') / 'gstreamer-1.0',
  'install_rpath': rpath,
}

plugins = [shared_module('gstsaliency',
  'elements/analyser.cpp', 'elements/attach.cpp', 'elements/crop.cpp', 'elements/crop_caps.cpp',
  'elements/crop_metas.cpp', 'elements/crop_plans.cpp', 'elements/reframer.cpp',
  'elements/features.cpp', 'elements/features_meta.cpp', 'elements/filter.cpp',
  'elements/lcksvd.cpp', 'elements/manifold.cpp', 'elements/map_filter.cpp',
  'elements/map_track.cpp', 'elements/overlay.cpp',
  'elements/plugin.cpp', 'elements/region_log.cpp', 'elements/region_report.cpp',
  'elements/roi.cpp', 'elements/stall_watch.cpp',
  cpp_args: plugin_args,
  dependencies: [common_dep, json_dep],
  kwargs: plugin_options)]

install_data('presets/GstLcksvdSaliency.prs', 'presets/GstManifoldSaliency.prs',
  'presets/GstSaliencyCrop.prs', 'presets/GstSaliencyOverlay.prs', install_dir: preset_dir)

# Each encoder is a plugin of its own, since it needs its library and takes on that one's licence.
pbutils_dep = dependency('gstreamer-pbutils-1.0', include_type: 'system')
libencoder = static_library('encoder', 'encoder/class.cpp', 'encoder/element.cpp',
  'encoder/negotiation.cpp', 'encoder/settings.cpp',
  build_by_default: false,
  dependencies: common_dep,
  gnu_symbol_visibility: 'hidden')
foreach name, encoder : {
  'x264': {'package': 'x264', 'version': '0.161', 'type': 'X264',
           'modules': ['captions', 'negotiation', 'properties']},
  'x265': {'package': 'x265', 'version': '3.5', 'type': 'X265', 'modules': []},
  'svtav1': {'package': 'SvtAv1Enc', 'version': '1.6', 'type': 'SvtAv1',
             'modules': ['codec_data', 'segments']},
}
  library_dep = dependency(encoder['package'], version: '>= ' + encoder['version'],
                           include_type: 'system', required: get_option(name))
  if not library_dep.found()
    if get_option(name).allowed()
      left_out += {'saliency' + name + 'enc': encoder['package'] + ' ' + encoder['version']}
    endif
    continue
  endif
  encoders += name
  sources = []
  foreach module : ['element', 'encoder', 'parameters'] + encoder['modules']
    sources += name / module + '.cpp'
  endforeach
  install_data('presets/GstSaliency@0@Enc.prs'.format(encoder['type']), install_dir: preset_dir)
  plugins += shared_module('gstsaliency' + name, sources,
    cpp_args: plugin_args,
    link_with: libencoder,
    dependencies: [common_dep, library_dep, pbutils_dep],
    kwargs: plugin_options)
endforeach

plugin_dir = meson.current_build_dir()
meson.add_devenv({'GST_PLUGIN_PATH': plugin_dir}, method: 'prepend')
