#!/usr/bin/env bash
# Programs that Debian's Open MPI built with mpifort or mpicxx, and its Fortran constants.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
# shellcheck source=support/fortran/build.bash
. "$support/fortran/build.bash"

binaries_run mpifort.openmpi
theirs=$(mpicc.openmpi -showme:libdirs | cut -d' ' -f1)
symbols_cover "$theirs"/libmpi_{mpifh,usempi_ignore_tkr,usempif08}.so

constants_agree mpifort.openmpi

mpicxx.openmpi -O0 "$sources/bindings.cpp" -o bindings
contains "$(mpirun -n 1 ldd ./bindings)" "$libdir/oxmpi/libmpi_cxx.so.40"
mpirun -n 2 ./bindings
