# What every shell test uses. A test starts in an empty folder, with the MPI under test first on PATH.
set -euo pipefail

support=$(dirname "${BASH_SOURCE[0]}")
# shellcheck disable=SC2034  # the tests use them
{
    source_tree=$(realpath "$support/../..")
    libdir=$(mpicc -showme:libdirs)
    strict=(-D_GNU_SOURCE -Wall -Wextra -Werror)
}

fail() {
    echo "${BASH_SOURCE[-1]##*/}:${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

# same GOT WANTED
same() { [ "$1" = "$2" ] || fail "got '$1', wanted '$2'"; }

# contains TEXT PART
contains() { [[ $1 == *"$2"* ]] || fail "'$2' is not in '$1'"; }

# exits STATUS COMMAND...: what it printed is left in $output.
exits() {
    local status=0
    output=$("${@:2}" 2>&1) || status=$?
    [ "$status" = "$1" ] || fail "status $status, wanted $1, from ${*:2}: $output"
}

# eventually COMMAND...: it succeeds within ten seconds.
eventually() {
    for _ in {1..200}; do
        if "$@"; then return; fi
        sleep 0.05
    done
    fail "never true: $*"
}
