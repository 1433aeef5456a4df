# What the deadlock tests share. Their jobs mostly sleep, so they all run at once.
# shellcheck disable=SC2154  # check.bash sets them
mpicc "${strict[@]}" -g -pthread "$support/stuck.c" -o stuck

# begin NAME ARGUMENT...: runs mpirun in the background, and keeps its output and its status.
begin() {
    (
        status=0 began=$SECONDS
        timeout -k 5 60 mpirun --abort-on-deadlock "${@:2}" >"$1.out" 2>&1 || status=$?
        echo $status $((SECONDS - began)) >"$1.status"
    ) <&0 &
}

# reports NAME TEXT...: that job was ended as a deadlock, and its report has each text.
reports() {
    local part
    contains "$(cat "$1.out")" "mpirun: deadlock: "
    same "$(cut -d ' ' -f 1 "$1.status")" 35
    for part in "${@:2}"; do contains "$(cat "$1.out")" "$part"; done
}

# spared NAME...: each job was held up for long enough to be accused, and ended well.
spared() {
    local name status seconds
    for name; do
        read -r status seconds <"$name.status"
        [[ $status == 0 && $seconds -ge 4 ]] || fail "$name: status $status after $seconds s: $(cat "$name.out")"
    done
}
