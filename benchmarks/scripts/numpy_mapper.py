"""A mapper that takes longer to import numpy than to do its work: the mean length of each file's lines."""

import sys

import numpy as np

print(f"mean\t{np.mean([len(line) for line in sys.stdin]):.6f}")
