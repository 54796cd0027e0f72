"""Prints the two columns that `columns` would give, with the standard library."""

import csv
import sys

rows = csv.reader(sys.stdin)
header = next(rows)
symbol, volume = header.index("symbol"), header.index("volume")
sys.stdout.writelines(f"{row[symbol]}\t{row[volume]}\n" for row in rows)
