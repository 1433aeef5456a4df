#!/usr/bin/env bash
# Jobs through a real sshd on hosts with networks of their own, and the cutting of a link.
# shellcheck source=support/check.bash disable=SC2016  # the ranks expand the variables
. "$(dirname "$0")/support/check.bash"
# shellcheck source=support/jobs.bash
. "$support/jobs.bash"
# shellcheck source=support/hosts.bash
. "$support/hosts.bash"
command -v nft >/dev/null || skip "no nft (package nftables)"
isolate "$@"
namespace_hosts 3
mpicc "${strict[@]}" "$support/actor.c" -o actor

same "$(sorted mpirun hostname)" "h1 h2 h3"
same "$(sorted mpirun -H login,h1:2,h2 ./actor ring)" "0>1/2 1>2/2 2>3/1 3>0/1"
same "$(sorted mpirun -H h1 ./actor spawn 2 host h2,h3 -- ./actor ring)" "0>1/1 1>0/1"
text=$'a b;$(false) "c"=* \\\''
same "$(echo in | mpirun -n 1 -x "A=$text" sh -c 'echo "$A|$0|$(cat)"' "$text")" "$text|$text|in"
exits 1 mpirun -H h1,nobody@h2 sleep 100
contains "$output" "Permission denied"

: >pids
mpirun --mca plm_silence_timeout 2 ./actor hang >pids 2>errors &
eventually has_lines pids 3
on_host h2 nft 'add table inet cut; add chain inet cut in { type filter hook input priority 0; policy drop; };
    add chain inet cut out { type filter hook output priority 0; policy drop; }'
ends_with 1 $!
contains "$(cat errors)" "lost the host h2: nothing was heard for 2 s"
all_go pids
