#!/usr/bin/env bash
# Every exported C procedure is called by a C test.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"

mpicc -D_GNU_SOURCE -w -c "$source_tree"/test/*.c "$support/actor.c"
nm --undefined-only ./*.o | awk '{ print $2 }' | sort -u >called
nm -D --defined-only "$libdir/libmpi.so.40" | awk '$2 == "W" && $3 ~ /^MPI/ { print $3 }' | sort >exported
[ -s exported ]
same "$(comm -23 exported called | xargs)" ""
