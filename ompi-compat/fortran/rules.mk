.PHONY: install-fortran uninstall-fortran
install-fortran:
uninstall-fortran:
