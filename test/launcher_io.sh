#!/usr/bin/env bash
# mpirun's options, and the ranks' environment, input and output.
# shellcheck source=support/check.bash disable=SC2016  # the ranks expand the variables
. "$(dirname "$0")/support/check.bash"
mpicc "${strict[@]}" "$support/actor.c" -o actor

contains "$(mpirun --version)" "(Open MPI) 5.0.11"
contains "$(mpiexec --version)" oxmpi
exits 0 mpiexec -help all
exits 2 mpirun -n 0 true
exits 2 mpirun --no-such-option true
exits 1 mpirun -n 4096 true : -n 1 true
exits 127 mpirun -n 2 ./missing
contains "$output" "./missing: no such program"
touch plain && exits 126 mpirun -n 1 ./plain

same "$(./actor place)" 0/1:0
same "$(mpirun -np 2 actor place : -n 1 ./actor place | sort | xargs)" "0/3:0 1/3:0 2/3:1"
same "$(mpirun -n 2 sh -c './actor place && ./actor place' | sort | xargs)" "0/2:0 0/2:0 1/2:0 1/2:0"
same "$(mpirun -n 2 python3 -c 'import subprocess; subprocess.run(["./actor", "place"])' | sort | xargs)" "0/2:0 1/2:0"
same "$(mpirun -n 1 mpirun -n 2 ./actor place | sort | xargs)" "0/2:0 1/2:0"
same "$(mpirun --allow-run-as-root --oversubscribe -n 64 ./actor place | wc -l)" 64
exits 16 env OMPI_COMM_WORLD_SIZE=2 ./actor place
contains "$output" "another launcher"

text='a b;$(false) "c"=*'
same "$(B=2 mpirun -n 1 -x "A=$text" -x B -mca btl_x ^y sh -c 'echo "$A|$B|$OMPI_MCA_btl_x|$0"' "$text")" "$text|2|^y|$text"
same "$(mpirun -n 3 bash -c 'echo $OMPI_COMM_WORLD_{RANK,SIZE,LOCAL_RANK,LOCAL_SIZE,NODE_RANK}' | sort | tail -n 1)" "2 3 2 3 2"
mkdir elsewhere
same "$(mpirun -n 1 --wdir elsewhere pwd)" "$PWD/elsewhere"
exits 1 mpirun -n 1 --wdir nowhere pwd

head -c 5000000 /dev/urandom >data
same "$(mpirun -n 3 cat < <(cat data) | cksum)" "$(cksum <data)"
same "$(mpirun -n 2 sh -c 'echo $OMPI_COMM_WORLD_RANK $(wc -c)' <data | sort | xargs)" "0 5000000 1 0"
same "$(mpirun -n 2 --tag-output sh -c 'echo a; printf b >&2' 2>errors | sort | xargs)" "[1,0]<stdout>: a [1,1]<stdout>: a"
same "$(sort errors | xargs)" "[1,0]<stderr>: b [1,1]<stderr>: b"

# Long lines written in pieces, with pauses, from ranks at once.
writer='for i in 1 2 3; do for j in 1 2 3; do printf "%09000d" 0 | tr 0 $OMPI_COMM_WORLD_RANK; sleep 0.06; done; echo; done'
mpirun -n 4 sh -c "$writer" >lines
same "$(grep -cE '^(0+|1+|2+|3+)$' lines) $(wc -c <lines)" "12 $((12 * 27001))"
exits 141 bash -o pipefail -c 'mpirun -n 2 yes | head -n 1'
exits 1 sh -c 'mpirun -n 1 echo lost >/dev/full'

allowed() { mpirun "$@" sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status | sort -u; }
all=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
same "$(allowed -n "$(nproc)" | wc -l)" "$(nproc)"
same "$(allowed -n "$(nproc)" --bind-to none)" "$all"
same "$(allowed -n $(($(nproc) + 1)))" "$all"
same "$(allowed -n 1 --bind-to hwthread)" "${all%%[-,]*}"
