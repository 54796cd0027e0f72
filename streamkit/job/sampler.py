"""Chooses the cut points of a total order. It runs on the nodes, so it keeps to Python 3.6.

sampler.py map COMMAND...    runs the step's mapper, and prints some of its keys, each with a weight
sampler.py reduce PARTS      reads those in order, and prints the keys that make parts of like size
"""

import os
import subprocess
import sys
from itertools import chain

_MOST_SAMPLES = 2000


def sample(command: "list[str]") -> None:
    program = os.path.join(".", command[0]) if os.path.isfile(command[0]) else command[0]
    mapper = subprocess.Popen([program, *command[1:]], stdout=subprocess.PIPE)
    assert mapper.stdout
    kept: list[bytes] = []
    stdout, stride, seen = mapper.stdout, 1, 0
    for block in iter(lambda: stdout.read(1 << 18) + stdout.readline(), b""):
        lines = block.splitlines()
        kept += map(_key, lines[-seen % stride :: stride])
        seen += len(lines)
        while len(kept) > _MOST_SAMPLES:
            kept, stride = kept[::2], 2 * stride
    # In hexadecimal, a key has no separator in it and keeps its order.
    sys.stdout.writelines(f"{key.hex()}\t{stride}\n" for key in kept)
    code = mapper.wait()
    sys.exit(128 - code if code < 0 else code)


def _key(line: bytes) -> bytes:
    """Return the first kilobyte of the line's key, which is enough for a cut point."""
    if os.environ.get("streamkit_sampled_key") != "line":
        separator = os.environb.get(b"streamkit_sampled_separator", b"\t")
        line = separator.join(line.split(separator)[: int(os.environ.get("streamkit_sampled_key", 1))])
    return line[:1024]


def choose(parts: int) -> None:
    samples = [(bytes.fromhex(key), int(weight)) for key, weight in (line.split("\t") for line in sys.stdin)]
    total, below, cuts = sum(weight for _, weight in samples), 0, 0
    for (key, weight), (previous, _) in zip(samples, chain(samples[:1], samples)):
        if key != previous and cuts < parts - 1 and below * parts >= total * (cuts + 1):
            sys.stdout.buffer.write(key + b"\n")
            cuts += 1
        below += weight
    print(f"reporter:counter:total order,cut points,{cuts}", file=sys.stderr)


if __name__ == "__main__":
    if sys.argv[1] == "map":
        sample(sys.argv[2:])
    else:
        choose(int(sys.argv[2]))
