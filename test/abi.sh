#!/usr/bin/env bash
# Our header and library against Debian's libopenmpi-dev.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"

"$source_tree/ompi-compat/check-abi" mpicc mpicc.openmpi

for linkage in -pie -no-pie; do
    mpicc.openmpi "$linkage" -D_GNU_SOURCE -pthread "$source_tree/test/threads.c" -o theirs
    contains "$(mpirun -n 1 ldd ./theirs)" "$libdir/"
    mpirun -n 2 ./theirs
done
