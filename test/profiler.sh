#!/usr/bin/env bash
# mpirun --profile: what it counts, through each interface, and where it writes.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
# shellcheck source=support/hosts.bash
. "$support/hosts.bash"
mpicc "${strict[@]}" -pthread "$support/profiled.c" -o program

# figure EXPRESSION: of the data in page.html.
figure() { grep -A 1 'id="data"' page.html | tail -n 1 | python3 -c "import json, sys; page = json.load(sys.stdin); print($1)"; }
profile() { rm -f page.html && exits 0 mpirun --profile-page page.html "$@"; }
# calls NAME: how many, and their data.
calls() { figure "*next(row[1:3] for row in page['calls'] if row[0] == '$1')"; }
known_traffic() {
    profile -n 3 "$@" traffic
    same "$(figure '*page["bytes"]')" "0 2101 110010 10 0 101 11101 10 0"
    same "$(figure '*page["messages"]')" "0 4 3 1 0 3 5 1 0"
    same "$(calls MPI_Sendrecv), $(calls MPI_Gather), $(calls MPI_Startall)" "9 33 B, 3 24 B, 6 300 B"
    same "$(figure '*dict(page["sizes"])["MPI_Sendrecv"]')" "0 3 0 0 3"
}
known_traffic ./program
mpicc_abi "${strict[@]}" -pthread "$support/profiled.c" -o standard
known_traffic ./standard
(pretend_hosts 3 && known_traffic ./program)

profile -n 3 ./program late
contains "$output" "MPI profile: 3 ranks"
contains "$output" "MPI_Barrier"
contains "$output" "The slowest is rank 1 "
profile -n 2 --profile-trace trace.json ./program threads
same "$(figure '*page["bytes"]') $(calls MPI_Sendrecv)" "0 2000 2000 0 4000 3.9 KiB"
same "$(python3 -c 'import json
events = [it for it in json.load(open("trace.json"))["traceEvents"] if it["name"] == "MPI_Sendrecv"]
print(len(events), len({it["pid"] for it in events}), len({it["tid"] for it in events}))')" "4000 2 8"

# A send outlives its datatype and communicator.
profile -n 1 ./program freed
same "$(calls MPI_Ssend)" "1 -"

if command -v gfortran >/dev/null; then
    for dialect in -UF08 -DF08; do
        mpifort "$dialect" -Wall -Wextra -Werror "$support/fortran/profiled.F90" -o fortran
        profile -n 2 ./fortran
        same "$(figure '*page["bytes"]') $(calls MPI_Send)" "1000 1044 1040 1000 1 4 B"
    done
    # shellcheck source=support/fortran/build.bash
    . "$support/fortran/build.bash"
    calls_with mpifort USE_F08 -O0 -w
    profile -n 2 ./calls
fi
# Each wrapper has something to call.
names() { nm -D --defined-only "$1" | cut -d ' ' -f 3 | sort; }
same "$(comm -23 <(names "$libdir/oxmpi/liboxmpi_profiler.so") <(names "$libdir/libmpi.so.40"))" ""

# Another tool sees what it would alone, and so does the profiler, wherever that tool is.
mpicc "${strict[@]}" -shared -fPIC "$support/counter.c" -o libcounter.so
mpicc "${strict[@]}" "$support/counted.c" -o alone
mpicc "${strict[@]}" "$support/counted.c" "$support/counter.c" -o within
mpicc "${strict[@]}" "$support/counted.c" "$PWD/libcounter.so" -o beside
for job in "-x LD_PRELOAD=./libcounter.so ./alone" ./within ./beside; do
    read -ra words <<<"$job"
    profile -n 2 "${words[@]}"
    same "$(grep -cx '1 3 3 3 2 0 20' <<<"$output") $(calls MPI_Barrier)" "2 4 -"
done

# Only a file that was named is replaced, and a page is not lost for a bad name.
echo mine | tee page.html >program.profile.html
exits 0 mpirun -n 1 --profile ./program
same "$(<program.profile.html)" mine
contains "$output" "$PWD/program.profile-2.html"
exits 0 mpirun -n 2 --profile-page no/page --profile-trace /dev/full ./program
contains "$output" "cannot write the page $PWD/no/page"
contains "$output" "cannot write the trace /dev/full"
contains "$(<program.profile-3.html)" "2 ranks"
exits 0 mpirun -n 1 --profile-page page.html ./program spawn
contains "$(<page.html)" "1 rank,"
contains "$(<program.profile-4.html)" "2 ranks"
exits 0 mpirun -n 2 --profile ./program session
contains "$output" "only sessions"
same "$(mpirun -n 1 --profile echo no MPI 2>&1)" "no MPI"
