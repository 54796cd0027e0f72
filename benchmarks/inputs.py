"""Seeded inputs. `python -m benchmarks.inputs NAME PATH` writes one."""

import io
import itertools
import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

Chunks = Iterator[bytes]


def text(million_words: int = 18) -> Chunks:
    """Lines of ten words from a vocabulary of 300,000, with Zipf frequencies. Frequent words are short."""
    chance = np.random.default_rng(1)
    ranks = np.arange(300_000)
    lengths = np.clip((0.45 * np.log2(ranks + 2) + chance.integers(0, 4, len(ranks))).astype(int), 1, 14)
    letter_weights = 1 / np.arange(2, 28)
    alphabet = np.frombuffer(b"etaoinshrdlcumwfgypbvkjxqz", np.uint8)
    letters = chance.choice(alphabet, (len(ranks), 14), p=letter_weights / letter_weights.sum())
    words = np.array([row[:length].tobytes() for row, length in zip(letters, lengths, strict=True)], object)
    weights = (ranks + 1.0) ** -1.05
    for _ in range(million_words):
        lines = chance.choice(words, (100_000, 10), p=weights / weights.sum())
        yield b"".join(b" ".join(line) + b"\n" for line in lines)


def records(megabytes: int, hot_share: float = 0) -> Chunks:
    """100-byte records with random 10-byte keys, of which a share are one and the same."""
    chance = np.random.default_rng(2)
    for _ in range(megabytes // 50):
        rows = chance.integers(33, 127, (500_000, 100), np.uint8)
        rows[chance.random(len(rows)) < hot_share, :10] = ord("h")
        rows[:, 10], rows[:, 99] = ord("\t"), ord("\n")
        yield rows.tobytes()


def clicks() -> Chunks:
    """8 million lines of user, time and page."""
    chance = np.random.default_rng(3)
    for _ in range(8):
        columns = chance.integers([0, 1_500_000_000, 0], [200_000, 1_700_000_000, 5000], (1_000_000, 3))
        yield b"".join(b"user%07d\t%d\t/page/%d\n" % tuple(row) for row in columns.tolist())


def avro_records(types: dict[str, object], row: Callable[[random.Random], tuple[object, ...]]) -> Chunks:
    """A million records, each an id and then fields of these types."""
    import fastavro

    types = {"id": "long"} | types
    schema = {"type": "record", "name": "Row", "fields": [{"name": n, "type": t} for n, t in types.items()]}
    chance, file = random.Random(5), io.BytesIO()
    rows = (dict(zip(types, (number, *row(chance)), strict=True)) for number in range(1_000_000))
    fastavro.writer(file, schema, rows, sync_marker=chance.randbytes(16))
    yield file.getvalue()


def _sale(chance: random.Random) -> tuple[object, ...]:
    user, price = f"user{chance.randrange(10**6)}", chance.randrange(10**5) / 100
    return user, price, chance.choice([None, "SPRING"]), chance.randbytes(chance.randrange(20, 50)).hex()


def _event(chance: random.Random) -> tuple[object, ...]:
    names = chance.sample(range(30), chance.randint(2, 8))
    return ({f"tag{name}": chance.randbytes(chance.randint(2, 10)).hex() for name in names},)


def quotes(rows: int = 4_500_000) -> Chunks:
    """A CSV of about 300 MB, with a header, eight columns and 5,000 symbols. The names are quoted, and hold a comma."""
    chance = np.random.default_rng(6)
    yield b"date,symbol,name,open,high,low,close,volume\n"
    for done in range(0, rows, 500_000):
        count = min(500_000, rows - done)
        days, symbols, prices, volumes = chance.integers([1, 0, 100, 0], [29, 5000, 999, 10**6], (count, 4)).T.tolist()
        yield b"".join(
            b'2026-12-%02d,S%04d,"No. %d, Inc.",%d.25,%d.75,%d.05,%d.50,%d\n'
            % (day, symbol, symbol, *[price] * 4, volume)
            for day, symbol, price, volume in zip(days, symbols, prices, volumes, strict=True)
        )


def quotes_as_parquet(rows: int = 4_500_000) -> Chunks:
    import pyarrow.csv
    import pyarrow.parquet

    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(io.BytesIO(b"".join(quotes(rows)))), file, row_group_size=250_000)
    yield file.getvalue()


def events(lines: int = 1_400_000) -> Chunks:
    """JSON lines, of which 13 are cut short. Only the whole ones end with a brace."""
    chance = random.Random(7)
    bad = set(chance.sample(range(lines), 13))
    for number in range(lines):
        line = b'{"id": %d, "user": "user%d", "bytes": %d}' % (number, chance.randrange(5000), chance.randrange(10**5))
        yield (line[:20] if number in bad else line) + b"\n"


def shaped(line: Callable[[random.Random, int], bytes], megabytes: int = 150) -> Chunks:
    """Lines made one at a time, from a seeded source of chance and their number."""
    chance, size = random.Random(4), 0
    for number in itertools.count():
        yield (made := line(chance, number))
        if (size := size + len(made)) >= megabytes * 1_000_000:
            return


def _url(chance: random.Random, number: int) -> bytes:
    section, article = chance.randrange(40), int(chance.paretovariate(0.3)) % 10**6
    return b"https://www.example.org/news/section-%d/articles/%d.html\t%d\n" % (section, article, number)


def _cyrillic(chance: random.Random, number: int) -> bytes:
    return "".join(chance.choices("абвгдеклмнопрст", k=chance.randint(3, 12))).encode() + b"\t%030d\n" % number


def _csv(chance: random.Random, number: int) -> bytes:
    return b"%x,%d,%s\n" % (chance.getrandbits(40), number, b"some,more,fields," * 3)


SHAPES: dict[str, Callable[[random.Random, int], bytes]] = {
    "long-keys": lambda chance, number: b"%s\t%d\n" % (chance.randbytes(100).hex().encode(), number),
    "urls": _url,
    "one-key": lambda chance, _: b"key\t%040x\n" % chance.getrandbits(160),
    "sorted": lambda _, number: b"%012d\t%s\n" % (number, b"v" * 30),
    "non-ascii": _cyrillic,
    "no-tabs": lambda chance, _: chance.randbytes(chance.randint(10, 30)).hex().encode() + b"\n",
    "huge-values": lambda chance, _: b"%x\t%s\n" % (chance.getrandbits(40), b"v" * 1_000_000),
    "crlf": lambda chance, number: b"%x\t%040d\r\n" % (chance.getrandbits(40), number),
    "csv": _csv,
    "decimals": lambda chance, number: b"%.3f\t%030d\n" % (chance.gauss(0, 10_000), number),
}
INPUTS: dict[str, Callable[[], Chunks]] = {name: partial(shaped, line) for name, line in SHAPES.items()} | {
    "text": text,
    "text-10m": partial(text, 2),
    "100-lines": lambda: iter(next(text(1)).splitlines(keepends=True)[:100]),
    "records-100m": partial(records, 100),
    "records": partial(records, 500),
    "records-5g": partial(records, 5000),
    "records-5g-hot": partial(records, 5000, hot_share=0.5),
    "clicks": clicks,
    "quotes.csv": quotes,
    "quotes.parquet": quotes_as_parquet,
    "events.jsonl": events,
    "rows.avro": partial(
        avro_records, {"user": "string", "price": "double", "coupon": ["null", "string"], "note": "string"}, _sale
    ),
    "maps.avro": partial(avro_records, {"tags": {"type": "map", "values": "string"}}, _event),
    "xml": partial(
        shaped, lambda chance, n: b"<p><id>%d</id><t>%s</t></p>\n" % (n, b"word " * chance.randrange(40)), 100
    ),
}


def write(name: str, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(INPUTS[name]())


if __name__ == "__main__":
    write(sys.argv[1], Path(sys.argv[2]))
