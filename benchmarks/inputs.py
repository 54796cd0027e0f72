"""Seeded inputs. `python -m benchmarks.inputs NAME PATH` writes one."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

Chunks = Iterator[bytes]


def text(million_words: int = 18) -> Chunks:
    """Lines of ten words from a vocabulary of 300,000, with Zipf frequencies. Frequent words are short."""
    random = np.random.default_rng(1)
    ranks = np.arange(300_000)
    lengths = np.clip((0.45 * np.log2(ranks + 2) + random.integers(0, 4, len(ranks))).astype(int), 1, 14)
    letter_weights = 1 / np.arange(2, 28)
    alphabet = np.frombuffer(b"etaoinshrdlcumwfgypbvkjxqz", np.uint8)
    letters = random.choice(alphabet, (len(ranks), 14), p=letter_weights / letter_weights.sum())
    words = np.array([row[:length].tobytes() for row, length in zip(letters, lengths, strict=True)], object)
    weights = (ranks + 1.0) ** -1.05
    for _ in range(million_words):
        lines = random.choice(words, (100_000, 10), p=weights / weights.sum())
        yield b"".join(b" ".join(line) + b"\n" for line in lines)


def records(megabytes: int, hot_share: float = 0) -> Chunks:
    """100-byte records with random 10-byte keys, of which a share are one and the same."""
    random = np.random.default_rng(2)
    for _ in range(megabytes // 50):
        rows = random.integers(33, 127, (500_000, 100), np.uint8)
        rows[random.random(len(rows)) < hot_share, :10] = ord("h")
        rows[:, 10], rows[:, 99] = ord("\t"), ord("\n")
        yield rows.tobytes()


def clicks() -> Chunks:
    """8 million lines of user, time and page."""
    random = np.random.default_rng(3)
    for _ in range(8):
        columns = random.integers([0, 1_500_000_000, 0], [200_000, 1_700_000_000, 5000], (1_000_000, 3))
        yield b"".join(b"user%07d\t%d\t/page/%d\n" % tuple(row) for row in columns.tolist())


INPUTS: dict[str, Callable[[], Chunks]] = {
    "text": text,
    "records": partial(records, 500),
    "records-5g": partial(records, 5000),
    "records-5g-hot": partial(records, 5000, hot_share=0.5),
    "clicks": clicks,
    "100-lines": lambda: iter(next(text(1)).splitlines(keepends=True)[:100]),
}


def write(name: str, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(INPUTS[name]())


if __name__ == "__main__":
    write(sys.argv[1], Path(sys.argv[2]))
