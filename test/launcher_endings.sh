#!/usr/bin/env bash
# How a job ends: exit statuses, messages, signals, and that nothing outlives it.
# shellcheck source=support/check.bash disable=SC2016  # the ranks expand the variables
. "$(dirname "$0")/support/check.bash"
# shellcheck source=support/jobs.bash
. "$support/jobs.bash"
mpicc "${strict[@]}" "$support/actor.c" -o actor
ulimit -c 0

exits 7 mpirun -n 3 ./actor abort 2 7
contains "$output" unflushed
exits 139 mpirun -n 3 ./actor crash 1 11
contains "$output" "last words"
contains "$output" "rank 1 on $(uname -n) was killed by signal 11"
exits 137 mpirun -n 3 ./actor crash 2 9
exits 5 mpirun -n 3 ./actor exit 1 5
exits 1 mpirun -n 3 ./actor exit 1 0
contains "$output" "rank 1 ended without calling MPI_Finalize"
exits 1 mpirun -n 2 sh -c './actor crash 1 9; sleep 100'
exits 1 mpirun -n 1 ./actor place : -n 1 true
contains "$output" "rank 1 ended without calling MPI_Init"
exits 3 mpirun -n 2 ./actor late 1 3
contains "$output" saved
exits 2 mpirun -n 2 ./actor mistake 1
contains "$output" "rank 1 on $(uname -n): MPI_Send: count = -5: a count must not be negative (MPI_ERR_COUNT"
exits 5 ./actor early
contains "$output" "MPI_Init has not been called"
exits 110 mpirun -n 2 --timeout 1 sh -c 'trap "" TERM; sleep 100'

# ends_on SIGNAL STATUS COMMAND...: each rank prints a process id, and that process must go.
ends_on() {
    : >pids
    mpirun -n 3 "${@:3}" >pids &
    local launcher=$! pid
    eventually has_lines pids 3
    while read -r pid; do
        same "$(grep ' rw-s ' "/proc/$pid/maps" | grep -vc /memfd:)" 0
    done <pids
    same "$(ss -Htuanp | grep -cE "pid=($launcher|$(paste -sd '|' pids)),")" 0
    kill "-$1" $launcher
    ends_with "$2" $launcher
    all_go pids
}
ends_on TERM 143 ./actor hang
ends_on KILL 137 ./actor hang
ends_on KILL 137 sh -c 'setsid ./actor hang; true'
ends_on KILL 137 sh -c 'sleep 100 & echo $!; wait'

mpirun -n 2 bash -c 'trap "echo got; exit" USR1; echo ready; sleep 100 & wait' >said &
eventually has_lines said 2
kill -USR1 $!
wait $! || true
same "$(grep -c got said)" 2
