# Configure with Clang and -Dcpp_args=-fsanitize=fuzzer-no-link, as ./run fuzz does.
foreach name, deps : {'backbone': [trainer_dep], 'model': [internal_dep], 'plan': [internal_dep],
                      'recipe': [trainer_dep], 'table': [trainer_dep],
                      'meta': [common_dep, dependency('gstreamer-check-1.0')]}
  executable('fuzz-' + name, name + '.cpp', cpp_args: test_args, dependencies: deps,
             link_args: '-fsanitize=fuzzer')
endforeach
