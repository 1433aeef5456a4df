#!/usr/bin/env bash
# What the launcher does for MPI_Comm_spawn, under mpirun and from a program that was started by itself.
# shellcheck source=support/check.bash disable=SC2016  # the ranks expand the variables
. "$(dirname "$0")/support/check.bash"
# shellcheck source=support/jobs.bash
. "$support/jobs.bash"
# shellcheck source=support/hosts.bash
. "$support/hosts.bash"
mpicc "${strict[@]}" "$support/actor.c" -o actor
ulimit -c 0
pretend_hosts 1
unset OMPI_MCA_orte_default_hostfile
mkdir folder
printf '#!/bin/sh\necho "${PRETEND_HOST:-here}:${PWD##*/}:$A" && exec "%s/actor" quiet\n' "$PWD" >folder/child
printf '#!/no/such/shell\n' >broken
chmod +x folder/child broken
here=${PWD##*/}

for parent in "mpirun -n 2 ./actor" ./actor; do
    read -ra parent <<<"$parent"
    same "$(sorted "${parent[@]}" spawn 1 -- ./actor spawn 2 -- ./actor place)" "0/2:0 1/2:0"
    same "$("${parent[@]}" spawn 1 wdir folder env A=1 -- child)" here:folder:1
    same "$(sorted "${parent[@]}" spawn 3 path folder host a,b soft 1:2 -- child)" "a:$here: b:$here:"
    contains "$(sorted "${parent[@]}" spawn 2 path folder add-host a map_by node -- child)" "a:$here:"
    for command in ./missing ./broken; do
        exits 0 "${parent[@]}" spawn 2 -- "$command"
        contains "$output" "refused: "
    done
    exits 0 env OMPI_MCA_plm_rsh_agent=false "${parent[@]}" spawn 2 host localhost,a -- ./actor place
    contains "$output" "refused: "
    same "$("${parent[@]}" names)" "d e=f"
done

exits 7 mpirun -n 2 ./actor spawn 2 -- ./actor abort 1 7
contains "$output" "rank 1 of spawned job 2 aborted"
exits 1 mpirun -n 1 ./actor spawn 1 -- true
contains "$output" "without calling MPI_Init"
exits 143 ./actor spawn 2 -- ./actor crash 1 9
contains "$output" "killed by signal 9"

: >pids
./actor spawn 2 -- ./actor hang >pids &
eventually has_lines pids 2
kill -KILL $!
all_go pids

# The universe holds at least all that are running.
same "$(mpirun -H localhost ./actor spawn 1 -- sh -c 'echo $OMPI_UNIVERSE_SIZE && exec ./actor quiet')" 2
