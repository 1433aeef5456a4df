#!/bin/sh
# Makes ./configure in a clone. A release tarball has it already.
set -eu
exec autoreconf --install "$(dirname "$0")"
