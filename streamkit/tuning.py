"""Process-wide settings that the commands make before the engine loads. The Python API leaves them alone."""

import os
import sys

from streamkit.units import MIB

_CORES_PER_ARENA = 4  # Threads that share an arena wait for its lock, and each arena keeps its own idle memory.


def tune_this_process() -> None:
    # numpy's BLAS starts a spinning thread for each core, and nothing here multiplies matrices.
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        import numpy  # noqa: F401

        del os.environ["OPENBLAS_NUM_THREADS"]
    _tune_malloc()
    # A thread that comes back from numpy should not wait 5 ms for one that is running Python.
    sys.setswitchinterval(0.0001)


def _tune_malloc() -> None:
    """Make glibc reuse freed blocks, across threads too, since fresh pages are slow and idle ones add up."""
    import ctypes

    trim_threshold, mmap_threshold, arena_max = -1, -3, -8
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(trim_threshold, 64 * MIB)
        mallopt(mmap_threshold, 32 * MIB)
        mallopt(arena_max, max((os.cpu_count() or 1) // _CORES_PER_ARENA, 1))
