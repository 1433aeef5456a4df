#!/usr/bin/env bash
# How TCP finds its way between hosts, and what happens when there is none. The hosts' helpers need no network here.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
# shellcheck source=support/jobs.bash
. "$support/jobs.bash"
# shellcheck source=support/hosts.bash
. "$support/hosts.bash"
PATH=$PATH:/usr/sbin
isolate "$@"
wire_hosts 2 && list_hosts 2
# shellcheck disable=SC2016  # the agent expands them
printf '#!/bin/sh\nhost=$1 && shift && exec nsenter --net=/run/netns/$host --uts=/run/uts-$host sh -c "$*"\n' >agent
chmod +x agent
export OMPI_MCA_plm_rsh_agent=$PWD/agent OMPI_MCA_btl_tcp_if_include=
mpicc "${strict[@]}" "$support/traffic.c" -o traffic

# Each has a bridge with the same address, and an address at which nothing answers, on a network that both seem to share.
for k in 1 2; do
    on_host h$k ip -batch - <<END
link add docker0 up type bridge
address add 172.17.0.1/16 dev docker0
link add dead up type veth peer dead-end
address add 10.9.0.$k/24 dev dead
address add fd77::$k/64 dev eth0 nodad
END
done
same "$(mpirun ./traffic)" tcp
same "$(sorted mpirun -H h1:2,h2:2 ./traffic | sed 's/ (in part)//g')" "sm tcp"
same "$(mpirun --mca btl_tcp_if_include dead,docker0,fd77::/64 ./traffic)" tcp
same "$(mpirun --mca btl_tcp_if_exclude 0.0.0.0/0 ./traffic)" tcp
if ompi_info --parsable | grep -q btl:ofi; then
    same "$(mpirun -x FI_TCP_IFACE=eth0 --mca pml cm --mca mtl ofi ./traffic)" ofi
fi

exits 1 mpirun --mca btl_tcp_if_include dead --mca btl_tcp_timeout 1 ./traffic
[[ $output =~ cannot\ reach\ rank\ .\ on\ h.\ by\ tcp:\ tried\ 10\.9\.0\..:[0-9]+\ \( ]] || fail "$output"
exits 1 mpirun --mca btl_tcp_if_include docker0 ./traffic
contains "$output" "it has no address that this host has not"

# The ranks' link is cut while mpirun still hears from every host.
: >pids
mpirun --mca btl_tcp_timeout 2 ./traffic forever >pids 2>errors &
launcher=$!
eventually has_lines pids 2
on_host h2 nft 'add table inet cut; add chain inet cut in { type filter hook input priority 0; policy drop; }'
ends_with 1 $launcher && all_go pids
contains "$(cat errors)" "the connection to rank"
