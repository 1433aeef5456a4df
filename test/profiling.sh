#!/usr/bin/env bash
# A PMPI tool counts exactly the program's calls, preloaded or linked with libmpi.a.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
counts=$'1 3 3 3 2 0 20\n1 3 3 3 2 0 20'

mpicc "${strict[@]}" "$support/counted.c" -o program
mpicc "${strict[@]}" -shared -fPIC "$support/counter.c" -o counter.so
same "$(mpirun -n 2 -x LD_PRELOAD="$PWD/counter.so" ./program)" "$counts"

cc "${strict[@]}" "$(mpicc -showme:compile)" "$support/counted.c" "$support/counter.c" "$libdir/libmpi.a" -lm -o linked
same "$(readelf -d linked | grep -c libmpi)" 0
same "$(mpirun -n 2 ./linked)" "$counts"

# Each procedure has both names at one address, and the MPI_ one is weak.
nm -D --defined-only "$libdir/libmpi.so.40" >symbols
diff <(sed -n 's/ T P\(MPIX\?_\)/ \1/p' symbols | sort) <(sed -n 's/ W MPI/ MPI/p' symbols | sort)
contains "$(<symbols)" " W MPI_Send_c"
same "$(grep -cvE ' (P?MPIX?_|ompi_|OMPI_C_|p?mpix?_|__mpi_f08_|oxmpi_)' symbols)" 0
