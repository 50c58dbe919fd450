python = import('python').find_installation(pure: false, required: get_option('python'))
have_python = python.found()
if have_python
  pybind11_dep = dependency('pybind11', version: '>= 2.10', include_type: 'system',
                            required: get_option('python'))
  python_dep = python.dependency(include_type: 'system', required: get_option('python'))
  have_python = pybind11_dep.found() and python_dep.found()
endif
if not have_python
  if get_option('python').allowed()
    left_out += {'The Python package': 'Python with its headers, and pybind11 2.10'}
  endif
  subdir_done()
endif

subdir('gst_saliency')
