"""Word count's mapper for `-reducer aggregate`."""

import sys

for line in sys.stdin:
    for word in line.split():
        print(f"LongValueSum:{word}\t1")
