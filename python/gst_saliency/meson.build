# It holds its own copy of the library, of which it sees only the public headers.
python_module = python.extension_module('_core', '../module.cpp',
  dependencies: [api_dep, fmt_dep, pybind11_dep, python_dep],
  link_args: '-Wl,--exclude-libs,ALL',
  # Its own code only passes arguments on.
  override_options: 'optimization=1',
  install: true,
  install_tag: 'python-runtime',
  subdir: 'gst_saliency')

package_files = ['__init__.py', '_core.pyi', '_pictures.py', '_predict.py', '_records.py',
                 'py.typed']
python.install_sources(package_files, subdir: 'gst_saliency')

# The copies make the package whole in the build folder too.
python_package = [python_module]
foreach name : package_files
  python_package += import('fs').copyfile(name)
endforeach
python_path = meson.project_build_root() / 'python'
meson.add_devenv({'PYTHONPATH': python_path}, method: 'prepend')
