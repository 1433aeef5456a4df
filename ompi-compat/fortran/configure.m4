dnl The library reads gfortran's array descriptors, so no other compiler can build the modules.
AC_ARG_VAR([FC], [gfortran, for the Fortran modules])
AC_ARG_VAR([FCFLAGS], [flags for the Fortran modules])
is_gfortran() { ${FC:-gfortran} --version | grep 'GNU Fortran'; }
OXMPI_OPTIONAL([Fortran], [is_gfortran], [gfortran], [it builds the modules mpi and mpi_f08])
AC_SUBST([HAVE_GFORTRAN], [$(is_gfortran >/dev/null 2>&1 && echo yes)])
