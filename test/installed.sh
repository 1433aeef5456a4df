#!/usr/bin/env bash
# A tree that was moved, the manual pages, and binaries that would load another library.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
unset LD_LIBRARY_PATH
example=$source_tree/examples/pi.c answer="pi is 3.1415926536, by 2 ranks"
mpicc=$(command -v mpicc) moved="$PWD/moved tree"
if [[ $mpicc != */stage/* ]]; then echo "only the private installation of \`make stage\` is copied" && exit 77; fi
prefix=${mpicc%/stage/*}/stage
cp -a "$prefix" "$moved"
bin=$(dirname "${mpicc/#"$prefix"/$moved}") lib=${libdir/#"$prefix"/$moved}

"$bin/mpicc" "$example" -o pi
same "$("$bin/mpirun" -n 2 ./pi)" "$answer"
contains "$(ldd pi)" "$lib/libmpi.so.40"
contains "$("$bin/ompi_info")" "Libdir: $lib"
contains "$(PKG_CONFIG_PATH=$lib/pkgconfig pkg-config --libs-only-L ompi | xargs)" "-L$lib/"
same "$(OPAL_PREFIX=${bin%/*} mpicc -showme:libdirs)" "$lib"
same "$(OPAL_PREFIX=$PWD mpicc -showme:libdirs)" "$libdir"

for program in "$bin"/*; do
    grep -q '^\.SH SYNOPSIS' "$(find "$moved" -name "${program##*/}.1")" || fail "${program##*/} has no manual page"
done
contains "$(<"$(find "$moved" -name mpirun.1)")" '\-\-oversubscribe'

# An RPATH comes before LD_LIBRARY_PATH. A profiling library must stay ahead of ours.
mkdir theirs && ln -s "$(realpath "$(mpicc.openmpi -print-file-name=libmpi.so.40)")" theirs/libmpi.so.40
echo '#include <mpi.h>
#include <stdio.h>
int MPI_Finalize(void) { return puts("profiled"), PMPI_Finalize(); }' | mpicc.openmpi -shared -fPIC -x c - -o theirs/libtool.so
mpicc.openmpi "$example" -Ltheirs -ltool -Wl,--disable-new-dtags,-rpath,"$PWD/theirs" -o pinned
contains "$(LD_LIBRARY_PATH=$libdir ldd pinned)" "$PWD/theirs/libmpi.so.40"
contains "$("$bin/oxmpi-exec" ldd pinned)" "$lib/oxmpi/libmpi.so.40"
same "$(mpirun -n 2 ./pinned | sort | xargs)" "$answer profiled profiled"
same "$(oxmpi-exec mpirun -n 2 env ./pinned | sort | xargs)" "$answer profiled profiled"
exits 2 oxmpi-exec
