"""Prints each event's user and bytes. It fails on a line that is not JSON."""

import json
import sys

for line in sys.stdin:
    event = json.loads(line)
    sys.stdout.write(f"{event['user']}\t{event['bytes']}\n")
