OXMPI_OPTIONAL([Fortran], [${FC:-gfortran} --version], [gfortran], [this version does not use it])
