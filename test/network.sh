#!/usr/bin/env bash
# TCP and libfabric on loopback: what is chosen, what listens, and what strangers and dying peers do to a job.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
# shellcheck source=support/jobs.bash
. "$support/jobs.bash"
mpicc "${strict[@]}" "$support/traffic.c" -o traffic
mpicc "${strict[@]}" "$support/actor.c" -o actor

contains "$(mpirun -n 2 ./traffic)" sm
for _ in {1..10}; do same "$(mpirun -n 6 --mca btl tcp,self ./traffic)" tcp; done
if ompi_info --parsable | grep -q btl:ofi; then
    same "$(mpirun -n 3 --mca pml cm --mca mtl ofi ./traffic)" ofi
    for provider in tcp sockets udp shm; do
        exits 0 env FI_SOCKETS_IFACE=lo FI_UDP_IFACE=lo \
            mpirun -n 2 --mca btl ofi,self --mca mtl_ofi_provider_include $provider --mca mtl_base_verbose 1 ./traffic
        contains "$output" "selected the provider $provider"
        same "${output##*$'\n'}" ofi
    done
    exits 16 mpirun -n 2 --mca btl ofi,self --mca mtl_ofi_provider_include absent ./traffic
    contains "$output" "cannot use libfabric: no provider fits"
fi

# Starts a job that waits for a line on descriptor 3, and sets $launcher, and $pid and $port of rank 0.
paused() {
    rm -f input && mkfifo input && : >said
    mpirun -n 2 "$@" ./traffic pause <input >said &
    launcher=$!
    exec 3>input
    eventually has_lines said 1
    pid=$(cat said)
    port=$(ss -Hltnp | sed -n "/pid=$pid,/ s/.*127.0.0.1:\([0-9]*\) .*/\1/p")
}
paused
same "$(ss -Htuanp | grep -cE "pid=($pid|$launcher)," || true)" 0
same "$(grep -c libfabric "/proc/$pid/maps" || true)" 0
echo >&3 && ends_with 0 $launcher

# Some strangers say nothing, some talk nonsense, and one has a well-formed hello with no proof.
paused --mca btl tcp,self --mca btl_tcp_port_min_v4 23450
((port >= 23450 && port < 23550)) || fail "it listens at '$port'"
for _ in {1..70}; do exec {silent}<>"/dev/tcp/127.0.0.1/$port"; done
for junk in /dev/urandom /dev/zero; do
    exec {stranger}<>"/dev/tcp/127.0.0.1/$port"
    head -c 80 $junk >&"$stranger"
    same "$(timeout 10 cat <&"$stranger" | wc -c)" 80
done
echo >&3 && ends_with 0 $launcher
same "$(tail -n 1 said)" tcp
exec {silent}>&-

# The launcher, and not a peer that has lost its connection, says what happened.
exits 137 mpirun -n 3 --mca btl tcp,self ./actor crash 1 9
contains "$output" "rank 1 on $(hostname) was killed by signal 9"
