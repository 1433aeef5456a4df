"""Runs a script, and fails if NotImplementedError is raised in it, even if it is caught."""

import os
import runpy
import sys
import threading

from mpi4py import MPI

# The wheel was built on a header that lacks this constant, yet tests it on any MPI 4.1 library.
if MPI.COMM_TYPE_RESOURCE_GUIDED == MPI.UNDEFINED:
    MPI.COMM_TYPE_RESOURCE_GUIDED = 14

places = set()


def watch(frame, event, argument):
    frame.f_trace_lines = False
    # Cython raises it too, for `del buffer[i]`, which has nothing to do with MPI.
    if (
        event == "exception"
        and issubclass(argument[0], NotImplementedError)
        and not str(argument[1]).startswith("Subscript deletion")
    ):
        places.add(f"{frame.f_code.co_filename}:{frame.f_lineno}")
    return watch


def watch_script(frame, event, argument):
    """Leaves out the standard library and NumPy, which raise it for reasons of their own."""
    name = frame.f_code.co_filename
    is_ours = name.startswith(folder) or f"{os.sep}mpi4py{os.sep}" in name
    return watch(frame, event, argument) if is_ours else None


sys.argv.pop(0)
script = os.path.abspath(sys.argv[0])
folder = sys.path[0] = os.path.dirname(script)
threading.settrace(watch_script)
sys.settrace(watch_script)
try:
    runpy.run_path(script, run_name="__main__")
finally:
    if places:
        sys.exit("\n".join(f"NotImplementedError at {place}" for place in sorted(places)))
