#!/usr/bin/env bash
# mpicc, mpicxx and pkg-config, whose programs need no LD_LIBRARY_PATH.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
unset LD_LIBRARY_PATH
example=$source_tree/examples/pi.c includedir=$(mpicc -showme:incdirs)
answer="pi is 3.1415926536, by 1 ranks"

mpicc -std=c99 -pedantic "${strict[@]}" -c "$example" && mpicc pi.o -o 'from c'
same "$('./from c')" "$answer"
mpicxx -std=c++11 -pedantic "${strict[@]}" -x c++ "$example" -o cxx
same "$(./cxx)" "$answer"
mpicc -static "$example" -o static 2>warnings
same "$(mpirun -n 3 ./static)" "${answer/by 1/by 3}"

export PKG_CONFIG_PATH=$libdir/pkgconfig
read -ra flags < <(pkg-config --cflags --libs ompi-c)
cc "$example" "${flags[@]}" -o configured
same "$(./configured)" "$answer"
same "$(pkg-config --modversion mpi-cxx)" 5.0.11

same "$(mpicc --showme:compile)" "-I$includedir"
same "$(mpicc -showme:link)" "-L$libdir -Wl,-rpath,$libdir -Wl,--enable-new-dtags -lmpi"
same "$(OMPI_CC=other OMPI_CFLAGS=-O9 mpicc -c -show a.c)" "other -c a.c -I$includedir -O9"
contains "$(mpicxx --showme:version)" "Open MPI 5.0.11"
exits 0 mpicc -v
