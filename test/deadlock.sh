#!/usr/bin/env bash
# What mpirun says of a job that is stuck, on one host and on several.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
# shellcheck source=support/jobs.bash
. "$support/jobs.bash"
# shellcheck source=support/hosts.bash
. "$support/hosts.bash"
# shellcheck source=support/stuck.bash
. "$support/stuck.bash"
ulimit -c 0
line=$(grep -n 'the receive' "$support/stuck.c" | cut -d : -f 1)
receiving="in MPI_Recv at $(realpath "$support")/stuck.c:$line"
mpicc "${strict[@]}" -pthread -s "$support/stuck.c" -o stripped
cc -g -pthread "$(mpicc -showme:compile)" "$support/stuck.c" "$libdir/libmpi.a" -lm -ldl -o static

for action in sends tag communicator probe wait root roots size fence create locks close threads family; do
    begin $action -n 2 ./stuck $action
done
for action in ring address operation absent; do begin $action -n 4 ./stuck $action; done
begin long -n 20 ./stripped ring
begin tcp -n 2 --mca btl tcp,self ./stuck locks
(HOST_SLOTS=3 pretend_hosts 2 && begin hosts -n 6 ./stuck absent && wait) &
for module in mpi mpi_f08; do
    printf '%s\n' "use $module" 'call MPI_Init(j)' 'call MPI_Ssend(i, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, j)' end >$module.f90
    mpifort -g $module.f90 -o $module
    begin $module -n 1 ./$module
done
begin static -n 2 ./static ring
begin limit -n 3 --timeout 2 ./stuck away
wait

reports ring "  cycle: rank 0 -> 1 -> 2 -> 3 -> 0
  ranks 0-3: $receiving
      waits for a message from ranks 1, 2, 3, 0 respectively with tag 7 on MPI_COMM_WORLD
mpirun: the job was ended because of its deadlock"
reports long "-> 8 -> ... -> 19 -> 0" "ranks 0-19: in MPI_Recv from stripped+0x"
reports sends "in MPI_Send at" "to receive 1048576 bytes with tag 3 on MPI_COMM_WORLD"
reports tag "has 4 unmatched bytes from ranks 1, 0 respectively with tag 1 on MPI_COMM_WORLD: only the tag differs"
reports communicator '1 (0 there), 0 (1 there) respectively with tag 1 on communicator "rows"' "the communicator differs"
reports address "ranks 0, 2-3: in MPI_Finalize at" "waits for rank 1 in collective" "such a message went to rank 2"
reports probe "in MPI_Probe at" "from any rank with tag 5"
reports wait "in MPI_Wait at" "with tag 11"
! grep "tag 10" wait.out || fail "it does not wait for that request"
reports operation "disagree on collective call 1 on MPI_COMM_WORLD: MPI_Bcast on rank 0; MPI_Reduce on ranks 1-3."
reports root "in MPI_Bcast at" "they disagree on its root or its size"
reports size "in MPI_Allgather at" "they disagree on its root or its size"
reports roots "never took the 4 bytes that ranks 1, 0 respectively sent in collective call 1 on MPI_COMM_WORLD"
reports absent "cycle: rank 0 -> " "ranks 0-2: in MPI_Barrier at" "waits for rank 3 in collective call 101"
reports hosts "ranks 0-4: in MPI_Barrier at" "waits for rank 5 in collective call 101" "rank 5: $receiving"
reports fence "rank 0: in MPI_Win_fence at" 'on window "halo"' "rank 1: in MPI_Finalize at"
for name in locks tcp; do
    reports $name "cycle: rank 0 -> 1 -> 0" "in MPI_Win_lock at" 'the lock of ranks 0, 1 on window "halo"'
done
reports create "cycle: rank 0 -> 1 -> 0" "rank 0: in MPI_Win_allocate at" "waits for rank 1 " "on MPI_COMM_WORLD"
reports close "rank 0: in MPI_File_close at" 'on file "results"'
reports threads "rank 0: $receiving, and in MPI_Ssend at" "rank 1: $receiving"
reports static "ranks 0-1: $receiving"
for name in mpi mpi_f08; do reports $name "rank 0: in MPI_Ssend at $PWD/$name.f90:3"; done
reports family "cycle: rank 0 -> 0 of spawned job 2 -> 0" "MPI_COMM_PARENT"

picture="mpirun: where the ranks are:
  rank 0: outside MPI, or in calls that do not wait
  ranks 1-2: $receiving
      waits for a message from rank 0 with tag 6 on MPI_COMM_WORLD"
contains "$(cat limit.out)" "$picture"$'\n'"mpirun: the job reached its time limit"
same "$(cut -d ' ' -f 1 limit.status)" 110

# Unasked, a deadlock is only reported. SIGURG leaves the job running too, and SIGQUIT does not.
set -m
mpirun --timeout 60 -n 2 ./stuck ring 2>unasked &
unasked=$!
mpirun --timeout 60 -n 3 ./stuck away >ready 2>signalled &
eventually has_lines ready 3
kill -URG $!
eventually has_lines signalled 4
kill -QUIT $!
ends_with 131 $!
same "$(head -n 8 signalled)" "$picture"$'\n'"$picture"
eventually grep -q "^mpirun: deadlock" unasked
sleep 1
kill -TERM $unasked
ends_with 143 $unasked
same "$(grep -c "^mpirun: deadlock" unasked)" 1
