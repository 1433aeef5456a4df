#!/usr/bin/env bash
# Jobs across pretend hosts: what reaches the ranks, what comes back, and how such a job ends.
# shellcheck source=support/check.bash disable=SC2016  # the ranks expand the variables
. "$(dirname "$0")/support/check.bash"
# shellcheck source=support/jobs.bash
. "$support/jobs.bash"
# shellcheck source=support/hosts.bash
. "$support/hosts.bash"
mpicc "${strict[@]}" "$support/actor.c" -o actor
ulimit -c 0
pretend_hosts 2

starts_jobs 2 mpirun -n 4
same "$(mpirun -n 3 ./actor names)" "d e=f"
same "$(sorted mpirun -n 2 sh -c './actor ring && ./actor ring')" "0>1/1 0>1/1 1>0/1 1>0/1"
same "$(sorted mpirun -n 3 bash -c 'echo $OMPI_COMM_WORLD_{RANK,SIZE,LOCAL_RANK,LOCAL_SIZE} | tr -d " "')" "0302 1312 2301"
text=$'a b;$(false) "c"=* \' \\ \n\xff'
mkdir "$text"
same "$(cd "$text" && B1=$text C=3 mpirun -n 1 -x "A=$text" -x 'B*' sh -c 'echo "$A|$B1|$C|$0|$PWD"' "$text")" "$text|$text||$text|$PWD/$text"
mkdir -p "it's here/bin"
cp "$(command -v mpirun)" "it's here/bin"
same "$(mpirun -n 1 --prefix "$PWD/it's here" sh -c 'readlink /proc/$PPID/exe')" "$PWD/it's here/bin/mpirun"

head -c 1000000 /dev/urandom >data
same "$(mpirun -n 2 cat <data | (sleep 0.3 && cksum))" "$(cksum <data)"
same "$(echo x | sorted mpirun -n 2 --stdin 1 sh -c 'echo $PRETEND_HOST$(cat)')" "h1 h2x"
same "$(echo x | mpirun -n 2 --stdin none cat)" ""
exits 141 bash -o pipefail -c 'mpirun -n 2 yes | head -n 1'
same "$(mpirun -n 2 --output-filename saved:nocopy sh -c 'echo $PRETEND_HOST; printf no >&2' 2>&1)" ""
same "$(cat saved/1/rank.1/stdout saved/1/rank.0/stderr)" $'h2\nno'
contains "$(mpirun -n 1 --timestamp-output --merge-stderr-to-stdout sh -c 'echo a >&2')" "]<stderr>: a"

exits 139 mpirun -n 2 ./actor crash 1 11
contains "$output" "last words"
contains "$output" "rank 1 on h2 was killed by signal 11"
exits 127 mpirun -n 1 sleep 100 : -n 1 ./missing
contains "$output" "on h2: ./missing: no such program"

# An agent that chatters, and cannot reach h3 or hear from h4. What it carries must not be readable.
cat >fussy <<END
#!/bin/bash
echo Welcome
case \$1 in h3) echo "no route to \$1" >&2 && exit 255 ;; h4) exec sleep 100 ;; esac
exec "$support/pretend-agent" "\$@" < <(tee "$PWD/carried")
END
chmod +x fussy
agent=(mpirun --mca plm_rsh_agent "no-such-agent : $PWD/fussy")
same "$("${agent[@]}" -H h1 echo confidential 2>/dev/null)" confidential
same "$(tail -n +2 carried | while read -r line; do base64 -d <<<"$line" 2>/dev/null || true; done | grep -ac confidential)" 0
exits 1 "${agent[@]}" -H h1,h3,h4 sleep 100
contains "$output" "no route to h3"
contains "$output" "cannot start a helper on h3"
exits 1 "${agent[@]}" --mca plm_launch_timeout 1 -H h4 true
contains "$output" "nothing was heard for 1 s"
exits 1 mpirun --mca plm_rsh_agent no-such-agent true

# Starts a job that waits, and sets $launcher and h2's $helper.
hang() {
    : >pids
    mpirun -n 2 "$@" sh -c 'echo $PPID >helper-$PRETEND_HOST; exec ./actor hang' >pids 2>errors &
    launcher=$!
    eventually has_lines pids 2
    helper=$(cat helper-h2)
}
hang && kill -KILL "$helper"
ends_with 1 $launcher && all_go pids
contains "$(cat errors)" "lost the host h2"
hang --mca plm_silence_timeout 1 && kill -STOP "$helper"
ends_with 1 $launcher && all_go pids
contains "$(cat errors)" "lost the host h2: nothing was heard for 1 s"
hang && kill -KILL $launcher
ends_with 137 $launcher && all_go pids
# A suspended job is not a lost one.
hang --mca plm_silence_timeout 1 && kill -TSTP $launcher
sleep 1.5 && kill -CONT $launcher && sleep 0.3 && kill -TERM $launcher
ends_with 143 $launcher && all_go pids
