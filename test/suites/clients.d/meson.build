project('clients', 'c', 'cpp', 'fortran')

foreach language, suffix : {'c': 'c', 'cpp': 'cpp', 'fortran': 'f90'}
  executable(suffix, 'sum.' + suffix, dependencies: dependency('mpi', language: language))
endforeach
