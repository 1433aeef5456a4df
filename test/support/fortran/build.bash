# For the tests that compile Fortran. Source check.bash first.
# shellcheck disable=SC2154  # check.bash sets $support
sources=$support/fortran
command -v gfortran >/dev/null || { echo "gfortran is needed" && exit 77; }

# calls_with MPIFORT INTERFACE [FLAG...]: builds ./calls. Without an interface block, one call has several types.
calls_with() {
    local flags=(-Wall -Wextra -Werror -Wno-unused-parameter)
    [ "$2" != MPIF_H ] || flags=(-w -fallow-argument-mismatch)
    "$1" -O2 -ffree-line-length-none "${flags[@]}" "-D$2" "${@:3}" "$sources/calls.F90" -o calls
}

# binaries_run MPIFORT: what another Open MPI builds runs on ours, and loads no library of that one.
binaries_run() {
    local interface linkage
    for interface in MPIF_H USE_MPI USE_F08; do
        for linkage in -pie "-no-pie -fno-pie"; do
            # shellcheck disable=SC2086  # it is two flags
            calls_with "$1" "$interface" $linkage -w "${@:2}"
            same "$(mpirun -n 1 oxmpi-exec ldd ./calls | grep libmpi | grep -cv "$libdir/")" 0
            mpirun -n 2 oxmpi-exec ./calls
        done
    done
}

# symbols_cover LIBRARY...: a program can name nothing in those libraries that ours lack.
symbols_cover() {
    names() { nm -D --defined-only "$@" | awk '{ print $3 }' | grep -E '^(p?mpix?_\w*[^_]_$|__mpi_|ompi_f08_)' | sort -u; }
    # Left out: gfortran's own tables, fault tolerance, and a misspelt name that is no procedure of MPI.
    names "$@" | grep -vE 'iso_c_binding|mpix_comm_|ineighbor_alltoallv_init' >theirs.txt
    [ "$(wc -l <theirs.txt)" -gt 2000 ]
    same "$(names "$libdir"/libmpi*.so.40 | comm -23 theirs.txt - | xargs)" ""
}

# constants_agree MPIFORT: each constant of its mpif.h has the same value in ours.
constants_agree() {
    local folder
    folder=$("$1" -showme:compile | xargs -n 1 | sed -n "1s/^-I//p")
    {
        printf '%s\n' "implicit none" "include 'mpif.h'"
        sed -nE 's/^ *parameter *\( *(MPI_\w+).*/print *, "\1", \1/Ip' "$folder"/mpif-*.h | grep -v 'MPI_\(SUB\)\?VERSION'
        echo end
    } >constants.f90
    [ "$(wc -l <constants.f90)" -gt 250 ]
    "$1" -c constants.f90 -o theirs.o && gfortran theirs.o -o theirs
    mpifort constants.f90 -o ours
    diff <(./theirs) <(./ours)
}
