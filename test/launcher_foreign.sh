#!/usr/bin/env bash
# Our programs under other launchers: Debian's Open MPI and Hydra, or $OPEN_MPIRUN and $HYDRA.
# shellcheck source=support/check.bash disable=SC2016  # the ranks expand the variables
. "$(dirname "$0")/support/check.bash"
# shellcheck source=support/jobs.bash
. "$support/jobs.bash"
# shellcheck source=support/hosts.bash
. "$support/hosts.bash"
open_mpirun=$(command -v "${OPEN_MPIRUN:-mpirun.openmpi}") || skip "no other mpirun (package openmpi-bin)"
hydra=$(command -v "${HYDRA:-mpiexec.hydra}") || skip "no Hydra (package mpich)"
# They listen on every address, so they get a network of their own.
isolate "$@"
namespace_hosts 2
mpicc "${strict[@]}" "$support/actor.c" -o actor
ulimit -c 0
unset OMPI_MCA_orte_default_hostfile OMPI_MCA_plm_rsh_args
mkdir bin
printf '#!/bin/sh\nexec %s -F /run/ssh.conf "$@"\n' "$(command -v ssh)" >bin/ssh
chmod +x bin/ssh
PATH=$PWD/bin:$PATH

open_mpi=("$open_mpirun" --allow-run-as-root --bind-to none -x "LD_LIBRARY_PATH=$libdir/oxmpi")
starts_jobs 4 "${open_mpi[@]}" -H login:4 -n 4
same "$(sorted "${open_mpi[@]}" -H h1:2,h2:2 --mca plm_rsh_no_tree_spawn 1 ./actor ring)" "0>1/2 1>2/2 2>3/2 3>0/2"
same "$(sorted "${open_mpi[@]}" -H login:4 -n 1 ./actor place : -n 1 ./actor place)" "0/2:0 1/2:1"
same "$("${open_mpi[@]}" -H login:4 -n 2 ./actor names)" "d e=f"
exits 7 "${open_mpi[@]}" -H login:4 -n 2 ./actor abort 1 7

starts_jobs 4 "$hydra" -n 4
same "$(sorted "$hydra" -hosts h1,h2 -n 4 ./actor ring)" "0>1/2 1>2/2 2>3/2 3>0/2"
same "$(sorted "$hydra" -n 1 ./actor place : -n 1 ./actor place)" "0/2:0 1/2:1"
same "$("$hydra" -n 2 ./actor names)" "d e=f"
exits 7 "$hydra" -n 2 ./actor abort 1 7
contains "$output" "MPI_Abort was called"

exits 16 env PMI_FD=99 PMI_RANK=0 PMI_SIZE=2 ./actor place
contains "$output" "PMI_FD=99 is not an open socket"
exits 16 env PMIX_NAMESPACE=gone PMIX_RANK=1 ./actor place
contains "$output" "cannot join the job through PMIx"
