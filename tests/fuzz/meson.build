# Configure with Clang and -Dcpp_args=-fsanitize=fuzzer-no-link, as ./run fuzz does.
foreach name, deps : {'model': [saliency_dep], 'recipe': [train_dep], 'table': [train_dep],
                      'meta': [common_dep, dependency('gstreamer-check-1.0')]}
  executable('fuzz-' + name, name + '.cpp', dependencies: deps, link_args: '-fsanitize=fuzzer')
endforeach
