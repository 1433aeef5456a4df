#!/usr/bin/env bash
# Where ranks go: lists of hosts, allocations, mapping, ranking and binding.
# shellcheck source=support/check.bash disable=SC2016  # the ranks expand the variables
. "$(dirname "$0")/support/check.bash"
# shellcheck source=support/jobs.bash
. "$support/jobs.bash"
# shellcheck source=support/hosts.bash
. "$support/hosts.bash"
pretend_hosts 1
unset OMPI_MCA_orte_default_hostfile

# The host of each rank in turn.
hosts() { mpirun "$@" sh -c 'echo $OMPI_COMM_WORLD_RANK ${PRETEND_HOST:-here}' | sort -n | cut -d ' ' -f 2 | xargs; }
same "$(hosts -H a,b:2,localhost,a)" "a a b b here"
same "$(hosts -H "$(uname -n),127.0.0.1")" "here here"
same "$(hosts -host a:3,b:3 -n 4)" "a a a b"
same "$(hosts -H a,b -n 5)" "a a a b b"
same "$(hosts -H a:3,b,c:2 --map-by node)" "a b c a c a"
same "$(hosts -H a:2,b:2 --rank-by node)" "a b a b"
same "$(hosts -H a:9,b:9 -N 2)" "a a b b"
same "$(hosts -H a,b,a,c --map-by seq)" "a b a c"
same "$(hosts -H localhost,a --nolocal)" a
same "$(sorted mpirun -H a:2,b:2 -n 3 printenv PRETEND_HOST : -n 1 sh -c 'echo $PRETEND_HOST!')" "a a b b!"
exits 1 mpirun -H a,b -n 3 --map-by slot:NOOVERSUBSCRIBE true
exits 1 mpirun -H a,b -n 3 --map-by ppr:1:node true
contains "$output" "room for 2"
exits 1 mpirun --host=-oProxyCommand=x true
exits 1 mpirun -H 'a;b' true
contains "$output" "not a host's name"

printf '\xef\xbb\xbf# ours\r\n\r\na\tSLOTS = 2 max-slots=2 # full\r\n  b\r\nc:1\r\nb' >untidy
same "$(hosts --hostfile untidy)" "a a b b c"
same "$(hosts -machinefile untidy -n 7)" "a a b b b c c"
same "$(hosts --hostfile untidy -H b)" "b b"
echo a >bare
same "$(hosts --mca orte_default_hostfile bare --mca orte_set_default_slots 3)" "a a a"
printf 'a\nb slots=two\n' >bad
exits 1 mpirun --hostfile bad true
contains "$output" 'bad, line 2: "two" is not a whole number'
exits 1 mpirun --hostfile /dev/null true
printf '%s\n' '# two programs' "-H a printenv PRETEND_HOST" '' '-H b:2 echo "x  y"' >app
same "$(sorted mpirun --app app)" "a x  y x  y"

printf 'a\na\nb\n' >nodes
same "$(PBS_NODEFILE=nodes hosts)" "a a b"
(
    export SLURM_JOB_ID=1 SLURM_JOB_NODELIST='n[09-11]' SLURM_TASKS_PER_NODE='2(x2),1'
    same "$(hosts)" "n09 n09 n10 n10 n11"
    same "$(hosts -H n10.cluster)" "n10 n10"
    exits 1 mpirun -H a true
    contains "$output" "not in this job's allocation"
)

# A copy of the installation, with a parameter file of its own. The user's file is stronger.
mkdir -p site/bin site/etc .openmpi
cp "$(command -v mpirun)" site/bin
printf 'orte_set_default_slots = 3\nbtl = self\n' >site/etc/openmpi-mca-params.conf
same "$(HOME=$PWD site/bin/mpirun --hostfile bare printenv OMPI_MCA_btl | xargs)" "self self self"
echo 'orte_set_default_slots = 1' >.openmpi/mca-params.conf
same "$(HOME=$PWD site/bin/mpirun --hostfile bare printenv OMPI_MCA_btl | xargs)" self

# Each rank's package and cores. Open MPI 5.0 gives the same for the first eight.
export HWLOC_SYNTHETIC='package:2 numa:2 core:2 pu:2'
bound() { mpirun --report-bindings -H localhost:8 "$@" true 2>&1 | sed 's/.*Rank [0-9]* //; s/bound to //; s/package\[//g; s/\]\[core//g; s/[][]//g' | xargs; }
same "$(bound -n 4 --map-by package)" "0:0-3 0:0-3 1:4-7 1:4-7"
same "$(bound -n 4 --bind-to socket)" "0:0-3 0:0-3 1:4-7 1:4-7"
same "$(bound -n 4 --map-by package --bind-to core)" "0:0 0:1 1:4 1:5"
same "$(bound -n 4 --map-by package --rank-by slot)" "0:0-3 1:4-7 0:0-3 1:4-7"
same "$(bound -n 4 --map-by ppr:2:package:PE=2)" "0:0-1 0:2-3 1:4-5 1:6-7"
same "$(bound -n 3 --map-by slot:PE=2)" "0:0-1 0:2-3 1:4-5"
same "$(bound -n 4 --map-by numa --rank-by span --bind-to core)" "0:0 0:2 1:4 1:6"
same "$(bound -n 3 --map-by core)" "0:0 0:1 0:2"
same "$(bound --map-by core:PE=3)" "0:0-2 0:3 1:4-5"
same "$(bound -n 2 --mca hwloc_base_binding_policy hwthread)" "0hwt:0 0hwt:1"
same "$(bound -n 1 --map-by numa --bind-to none)" "is not bound"
same "$(bound -n 1 --bind-to core true : -n 1)" "0:0 0:1"
echo localhost >here
same "$(mpirun --hostfile here echo | wc -l) $(mpirun --hostfile here --use-hwthread-cpus echo | wc -l)" "8 16"
contains "$(mpirun -n 2 --display-map --bind-to core true)" "Process rank: 1 bound to package[0][core:1]"
exits 1 mpirun --map-by ppr:1:numa:PE=3 true
exits 1 mpirun --map-by shelf true
contains "$output" '--map-by shelf: "shelf" is not'

printf 'rank 1 = +n0\tslot = 1:0-2\r\nRANK 0=localhost slot=2-3\r\nrank 2=localhost slot=0:1,1:*\r\n' >ranks
same "$(bound -rf ranks)" "0:2-3 1:4-6 0:1 1:4-7"
exits 1 mpirun -n 4 --map-by rankfile:file=ranks true
contains "$output" "no line for rank 3"
echo 'rank 0=localhost slot=1:4' >ranks
exits 1 mpirun -rf ranks true
printf 'rank 0=b slot=0\nrank 1=a slot=0\n' >ranks
same "$(hosts -rf ranks)" "b a"
