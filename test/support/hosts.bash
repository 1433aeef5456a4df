# Hosts named h1, h2, ... for a test. Each function leaves them as mpirun's default hosts, with one slot each (or
# $HOST_SLOTS), so that a plain "mpirun -n 2" crosses hosts. They keep their files in the folder $hosts_folder.
hosts_support=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
hosts_folder=${hosts_folder:-$PWD}

skip() {
    echo "skipped: $*"
    exit 77
}

list_hosts() {
    seq -f "h%g slots=${HOST_SLOTS:-1}" "$1" >"$hosts_folder/hostfile"
    export OMPI_MCA_orte_default_hostfile=$hosts_folder/hostfile
}

# pretend_hosts N: their helpers run right here, and their ranks have $PRETEND_HOST. It needs no rights.
pretend_hosts() {
    list_hosts "$1"
    export OMPI_MCA_plm_rsh_agent="'$hosts_support/pretend-agent'"
}

# isolate "$@": starts this script again in namespaces of its own, so call it first. All that it leaves running dies
# with it. It is then the host "login", 10.77.0.254, on the bridge eth0.
isolate() {
    local unshare=(unshare --net --uts --mount --pid --fork --kill-child --mount-proc)
    if [ -z "${HOSTS_ISOLATED:-}" ]; then
        "${unshare[@]}" ip link add eth0 type bridge 2>/dev/null || skip "no right to make namespaces"
        # The first process there must reap orphans, and would ignore the test's signals.
        HOSTS_ISOLATED=1 exec "${unshare[@]}" bash -c 'bash "$@"; exit' - "$0" "$@"
    fi
    unset HOSTS_ISOLATED
    mount -t tmpfs tmpfs /run
    mkdir /run/sshd
    printf '127.0.0.1 localhost\n::1 localhost\n10.77.0.254 login\n' >/run/hosts
    mount --bind /run/hosts /etc/hosts
    hostname login
    # Elsewhere tests keep to loopback.
    export OMPI_MCA_btl_tcp_if_include=eth0 FI_TCP_IFACE=eth0
    ip -batch - <<<$'link set lo up\nlink add eth0 type bridge\naddress add 10.77.0.254/24 dev eth0\nlink set eth0 up'
}

# on_host HOST COMMAND...
on_host() { nsenter --net="/run/netns/$1" --uts="/run/uts-$1" "${@:2}"; }

# wire_hosts N, after isolate: hK has its own name and network, with 10.77.0.K on eth0. The far end is "to-hK".
wire_hosts() {
    local k
    for k in $(seq "$1"); do
        echo "10.77.0.$k h$k" >>/run/hosts
        touch "/run/uts-h$k"
        unshare --uts="/run/uts-h$k" hostname "h$k"
        ip netns add "h$k"
        ip link add "to-h$k" up master eth0 type veth peer eth0 netns "h$k"
        on_host "h$k" ip -batch - <<<"link set lo up"$'\n'"address add 10.77.0.$k/24 dev eth0"$'\n'"link set eth0 up"
    done
}

# namespace_hosts N, after isolate: wired hosts, each with an sshd that takes only a key made here.
namespace_hosts() {
    local k
    [ -x /usr/sbin/sshd ] || skip "no sshd (package openssh-server)"
    wire_hosts "$1"
    list_hosts "$1"
    for k in host user; do ssh-keygen -q -t ed25519 -N '' -f "/run/$k-key"; done
    echo "* $(cat /run/host-key.pub)" >/run/known-hosts
    printf '%s\n' 'HostKey /run/host-key' 'AuthorizedKeysFile /run/user-key.pub' 'StrictModes no' 'PasswordAuthentication no' \
        'KbdInteractiveAuthentication no' 'AllowUsers root' 'MaxStartups 100' "SetEnv HOME=/run PATH=\"$PATH\"" >/run/sshd.conf
    printf '%s\n' 'IdentityFile /run/user-key' 'IdentityAgent none' 'UserKnownHostsFile /run/known-hosts' 'BatchMode yes' \
        'KexAlgorithms curve25519-sha256' >/run/ssh.conf
    for k in $(seq "$1"); do
        on_host "h$k" /usr/sbin/sshd -f /run/sshd.conf -o "PidFile /run/sshd-h$k.pid" -E /run/sshd.log
    done
    # Each writes that file once it listens.
    for k in $(seq "$1"); do
        until [ -s "/run/sshd-h$k.pid" ]; do sleep 0.02; done
    done
    export OMPI_MCA_plm_rsh_args="-F /run/ssh.conf"
}
