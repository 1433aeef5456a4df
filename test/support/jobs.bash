# What the tests of launchers share. They have built ./actor.

is_gone() { ! grep -qs '^State:\s*[^Z[:space:]]' "/proc/$1/status"; }
has_lines() { [ "$(wc -l <"$1")" = "$2" ]; }

# all_go FILE: each process that it lists is soon gone.
all_go() {
    local pid
    while read -r pid; do eventually is_gone "$pid"; done <"$1"
}

# ends_with STATUS PID
ends_with() {
    local status=0
    wait "$2" || status=$?
    same $status "$1"
}

# sorted COMMAND...: its lines, in order and on one line.
sorted() { "$@" | sort -V | paste -sd ' '; }

# starts_jobs NEIGHBOURS LAUNCHER...: it starts four ranks as one job, so many to a host, and ends them together.
starts_jobs() {
    local n=$1
    shift
    same "$(sorted "$@" ./actor ring)" "0>1/$n 1>2/$n 2>3/$n 3>0/$n"
    same "$(sorted "$@" ./actor spawn 2 -- ./actor place)" "0/2:0 1/2:0"
    local action status
    for action in "abort 3 7" "crash 3 9" "exit 3 5"; do
        status=0
        # shellcheck disable=SC2086  # it is three words
        timeout 30 "$@" ./actor $action >/dev/null 2>&1 || status=$?
        [[ $status != 0 && $status != 124 ]] || fail "status $status from $* after $action"
    done
}
