#!/usr/bin/env bash
# Parameters and the choice of components.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
mpicc "${strict[@]}" "$support/actor.c" -o actor

exits 0 mpirun -n 2 --mca btl ^openib --mca pml ucx --mca coll_hcoll_enable 0 --mca plm isolated ./actor place
exits 0 mpirun -n 2 --mca btl self,vader --mca btl_base_verbose 10 --mca rte_base_verbose 1 ./actor place
contains "$output" "btl: selected sm"
contains "$output" "rte: closing singleton"
exits 1 mpirun -n 2 --mca btl self ./actor place
contains "$output" "no transport reaches rank"
exits 16 mpirun -n 1 --mca btl openib ./actor place
contains "$output" "the components are self, sm"
exits 13 mpirun -n 1 --mca coll_sm_after soon ./actor place
contains "$output" "coll_sm_after takes a number"

mkdir .openmpi
printf '\xef\xbb\xbf# mine\r\n\r\nbtl_base_verbose\t= 1\r\n' >.openmpi/mca-params.conf
exits 0 env HOME="$PWD" ./actor place
contains "$output" "btl: selected self"
same "$(HOME=$PWD OMPI_MCA_btl_base_verbose=0 ./actor place 2>&1)" 0/1:0
