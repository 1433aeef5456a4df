#!/usr/bin/env bash
# mpif.h, use mpi and use mpi_f08.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
# shellcheck source=support/fortran/build.bash
. "$support/fortran/build.bash"

for interface in MPIF_H USE_MPI USE_F08; do
    calls_with mpifort "$interface" -DOXMPI
    mpirun --oversubscribe -n 2 ./calls and-spawn
done

mpifort -std=f2018 -O2 -Wall -Wextra -Werror -ffree-line-length-none "$sources/sections.F90" -o sections
mpirun -n 2 ./sections
mpirun --mca btl self,tcp --mca btl_tcp_if_include lo -n 2 ./sections

mpicc "${strict[@]}" -c "$sources/old.c"
mpif77 -w -fallow-argument-mismatch "$sources/old.f" old.o -o old
mpirun -n 1 ./old

printf "      include 'mpif.h'\n      end\n" | tee strict.f >strict.f90
mpifort -std=f95 -Wall -Werror -fsyntax-only strict.f strict.f90

# An error names the argument as Fortran gave it.
echo 'use mpi; call MPI_Init(ie); call MPI_Barrier(12345, ie); end' >wrong.f90
mpifort wrong.f90 -o wrong
exits 5 mpirun -n 1 ./wrong
contains "$output" "MPI_Barrier: comm = 12345: it is not a live communicator"

# A tool sees each call once: linked into the program, in a library of its own, and with the static libraries.
mpifort -c -fPIC "$sources/profiled.f90"
mpifort -shared profiled.o -o libprofiled.so
mpifort -c "$sources/counted.f90"
mpifort counted.o profiled.o -o inside
mpifort -no-pie counted.o "$PWD/libprofiled.so" -o beside
gfortran counted.o profiled.o "$libdir"/libmpi{_usempif08,_usempi_ignore_tkr,_mpifh,}.a -o static
for program in inside beside static; do
    same "$(mpirun -n 1 "./$program")" 144304000102
done
