#!/usr/bin/env bash
# mpi.h, with each of its macros used, gives no warning as C99 or as C++11.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"

printf '#include <mpi.h>\n#include <mpi-ext.h>\n' >includes.c
{
    cat includes.c
    echo 'int main(void) {'
    mpicc -E -dM includes.c | awk '$2 ~ /^MPIX?_[A-Z0-9_]+$/ && NF > 2 { print "(void)" $2 ";" }'
    echo 'return 0; }'
} >macros.c
[ "$(wc -l <macros.c)" -gt 300 ]
mpicc -std=c99 -Wall -Wextra -pedantic -Wstrict-prototypes -Werror macros.c
mpicxx -std=c++11 -Wall -Wextra -pedantic -Wold-style-cast -Werror -x c++ <(sed -E 's/^\(void\)(.*);/static_cast<void>(\1);/' macros.c)
