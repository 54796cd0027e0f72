"""Process-wide settings that the commands make before the engine loads. The Python API leaves them alone."""

import gc
import os
import sys

from streamkit.units import MIB


def tune_this_process() -> None:
    # numpy's BLAS starts a spinning thread for each core, and nothing here multiplies matrices.
    chosen = os.environ.get("OPENBLAS_NUM_THREADS")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import numpy as np

    if chosen is None:
        del os.environ["OPENBLAS_NUM_THREADS"]
    else:
        os.environ["OPENBLAS_NUM_THREADS"] = chosen
    # glibc maps and unmaps each block larger than any that it has seen freed, and fresh pages are slow.
    np.empty(16 * MIB, np.uint8)
    # A thread that comes back from numpy should not wait 5 ms for one that is running Python.
    sys.setswitchinterval(0.0005)
    # Imports make many objects and no garbage.
    gc.set_threshold(100_000)
