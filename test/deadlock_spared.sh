#!/usr/bin/env bash
# A job that can still move is never called a deadlock, and its waiting ranks sleep.
# shellcheck source=support/check.bash disable=SC2016  # the ranks expand the variables
. "$(dirname "$0")/support/check.bash"
# shellcheck source=support/stuck.bash
. "$support/stuck.bash"

actions=(compute sleep stop thread timeout file)
for action in "${actions[@]}"; do begin "$action" -n 2 ./stuck "$action"; done
mpirun -n 2 --timeout 60 sh -c 'echo $$; exec ./stuck sleep' >pids &
begin late -n 1 ./stuck none : -n 1 sh -c 'sleep 5; ./stuck none'

# The server first waits at its port, and then for a message from a job under another mpirun.
begin server -n 2 ./stuck server
eventually test -s server.out
begin client -n 1 ./stuck client <server.out

# wakings PID: how often it has been given a processor. One that spins is not asleep, and one that polls wakes often.
wakings() { awk '/ctxt_switches/ { sum += $2 } END { print sum }' "/proc/$1/status"; }
sleep 1
mapfile -t ranks <pids
before=$(($(wakings "${ranks[0]}") + $(wakings "${ranks[1]}")))
sleep 1
for pid in "${ranks[@]}"; do eventually grep -q '^State:.*sleeping' "/proc/$pid/status"; done
(($(wakings "${ranks[0]}") + $(wakings "${ranks[1]}") - before < 100)) || fail "a waiting rank polls"
wait
spared "${actions[@]}" late server client
