#!/usr/bin/env bash
# Both ranks wait while the link between their hosts is cut, with a message in the kernel or many in a backlog.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
# shellcheck source=support/hosts.bash
. "$support/hosts.bash"
PATH=$PATH:/usr/sbin
isolate "$@"
# shellcheck source=support/stuck.bash
. "$support/stuck.bash"
wire_hosts 2 && list_hosts 2
# shellcheck disable=SC2016  # the agent expands them
printf '#!/bin/sh\nhost=$1 && shift && exec nsenter --net=/run/netns/$host --uts=/run/uts-$host sh -c "$*"\n' >agent
chmod +x agent
export OMPI_MCA_plm_rsh_agent=$PWD/agent

begin ring ./stuck ring
for action in cut flood; do
    begin $action ./stuck $action < <(eventually test -e is-cut && echo)
    eventually grep -qs connected $action.out
done
eventually test -s ring.status
ip link set to-h2 nomaster
touch is-cut
sleep 4
ip link set to-h2 master eth0
wait
spared cut flood
reports ring "cycle: rank 0 -> 1 -> 0"
