#!/usr/bin/env bash
# Debian's parallel h5py, built for Open MPI, writes and reads collectively; its serial build reads the same values.
# shellcheck source=support/check.bash
. "$(dirname "$0")/support/check.bash"
export PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1

mpirun -n 4 /usr/bin/python3 "$support/io_h5py.py" parallel
/usr/bin/python3 "$support/io_h5py.py" serial
