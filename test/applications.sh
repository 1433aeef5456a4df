#!/usr/bin/env bash
# Debian's hpcc and LAMMPS, built for Open MPI, run unchanged on our library.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

# on_ours RANKS COMMAND...: the loader's own log shows which libmpi each rank got.
on_ours() {
    rm -f loaded.*
    mpirun -n "$1" -x LD_DEBUG=libs -x LD_DEBUG_OUTPUT=loaded "${@:2}"
    same "$(sed -n 's/.*calling init: \(.*libmpi\.so.*\)/\1/p' loaded.* | xargs realpath | uniq -c | xargs)" "$1 $libdir/libmpi.so.40"
}

# hpcc reads one value a line: a matrix of order 1000, in blocks of 80, on a grid of 2 by 2.
printf '%s\n' - - out 8 1 1000 1 80 0 1 2 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 - 0 0 0 0 >hpccinf.txt
on_ours 4 hpcc
contains "$(<hpccoutf.txt)" $'\nSuccess=1\n'
contains "$(<hpccoutf.txt)" $'\nCommWorldProcs=4\n'
same "$(grep -c FAILED hpccoutf.txt)" 0

cat >melt.in <<'LAMMPS'
units lj
lattice fcc 0.8
region cell block 0 8 0 8 0 8
create_box 1 cell
create_atoms 1 box
mass 1 1
velocity all create 2.0 4711 loop geom
pair_style lj/cut 2.5
pair_coeff * * 1 1
neigh_modify delay 0 every 1 check yes
fix step all nve
thermo_style custom step pe ke etotal
thermo_modify format float %.8f
thermo 20
run 100
LAMMPS
for ranks in 1 2 4; do
    on_ours $ranks lmp -in melt.in -log $ranks.log -screen none
    contains "$(<$ranks.log)" "on $ranks procs"
    sed -n '/^ *Step/,/^Loop/p' $ranks.log | grep -E '^ *[0-9]' >$ranks.energies
done
same "$(wc -l <1.energies)" 6
diff 1.energies 2.energies
diff 1.energies 4.energies
