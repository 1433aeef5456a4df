#!/usr/bin/env bash
# The compiler wrappers and pkg-config, whose programs need no LD_LIBRARY_PATH.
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
same "$(mpicc --version)" "$($(mpicc -showme:command) --version)"
same "$(OMPI_FC=other OMPI_FCFLAGS=-O9 mpif90 --show -c a.f)" "other -c a.f -I$includedir -I$libdir -O9"
same "$(mpifort -showme:libs)" "mpi_usempif08 mpi_usempi_ignore_tkr mpi_mpifh mpi"
contains "$(OMPI_LDFLAGS=-Lmore OMPI_LIBS=-lmore mpicc -showme a.o -lb c.o)" " a.o -lb c.o -I$includedir -Lmore -L$libdir"
contains "$(mpicc --showme:help)" -showme:incdirs
exits 1 mpicc -showme:nonsense

# What other software reads of the header, and of a library that it loads and unloads before MPI_Init.
macros='OPEN_MPI OMPI_MAJOR_VERSION OMPI_MINOR_VERSION OMPI_RELEASE_VERSION MPIX_CUDA_AWARE_SUPPORT MPICH_VERSION'
same "$(printf '#include <mpi-ext.h>\n%s\n' "$macros" | mpicc -E -P - | tail -n 1)" "1 5 0 11 0 MPICH_VERSION"
contains "$(python3 -c '
import _ctypes, ctypes, sys
library, text = ctypes.CDLL(sys.argv[1]), ctypes.create_string_buffer(256)
library.MPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
_ctypes.dlclose(library._handle)
print(text.value.decode())' "$libdir/libmpi.so")" "Open MPI v5.0.11, as implemented by oxmpi"
[ -d "$libdir/openmpi" ]
