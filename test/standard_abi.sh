#!/usr/bin/env bash
# libmpi_abi: its header, its wrappers, and the C tests that are quick. `make check-standard-abi` runs them all.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
unset LD_LIBRARY_PATH
example=$source_tree/examples/pi.c answer="pi is 3.1415926536, by 1 ranks"

mpicc_abi -std=c99 -pedantic "${strict[@]}" "$example" -o c
mpicxx_abi -std=c++11 -pedantic "${strict[@]}" -x c++ "$example" -o cxx
read -ra flags < <(PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --cflags --libs ompi-abi)
cc "$example" "${flags[@]}" -o configured
for program in c cxx configured; do
    same "$("./$program")" "$answer"
    same "$(readelf -d "$program" | grep -o '\[libmpi.*')" "[libmpi_abi.so.1]"
done
same "$(nm -D "$libdir/libmpi_abi.so.1" | grep -ci ' ompi_')" 0
same "$(mpicc_abi -E -dM "$example" | grep -c 'OPEN_MPI\|OMPI_MAJOR')" 0

for name in abi_ arguments attr comm datatype environment errors handles info io_files io_representations \
    p2p_buffered requests rma_errors rma_windows session status tool topo; do
    MPICC=mpicc_abi MPIRUN=mpirun TEST_RANKS='' "$source_tree/test/run" "$name"
done
