preset_sources = import('gnome').compile_resources('presets', 'presets.gresource.xml',
  c_name: 'saliency_presets',
  extra_args: '--internal')
