"""Adds up the numbers of each key, in sorted lines."""

import sys
from itertools import groupby

for key, records in groupby((line.split("\t") for line in sys.stdin), lambda record: record[0]):
    print(key, sum(int(record[1]) for record in records), sep="\t")
