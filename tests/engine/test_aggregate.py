"""`-reducer aggregate` on more records than one batch holds."""

import random
from collections import Counter

import pytest

from tests.support import parts, streaming, write


@pytest.mark.parametrize("memory", ["1M", "1G"])
def test_long_sums_of_repeated_and_varied_values(memory):
    chance = random.Random(3)
    records = [(chance.randrange(3000), chance.choice([1, 1, -7, chance.getrandbits(40)])) for _ in range(60_000)]
    write({"in": "".join(f"LongValueSum:{key}\t{value:+}\n" for key, value in records)})
    streaming(f"-D streamkit.memory={memory} -input in -output out -mapper cat -reducer aggregate")
    totals = Counter()
    for key, value in records:
        totals[str(key)] += value
    assert parts() == ["".join(f"{key}\t{total}\n" for key, total in sorted(totals.items())).encode()]


def test_aggregate_over_many_batches():
    chance = random.Random(0)
    rows = [(min(chance.randrange(600), 300), chance.randrange(-50, 50)) for _ in range(60_000)]
    kinds = ("LongValueSum", "LongValueMin", "UniqValueCount", "DoubleValueSum")
    write({f"in/{kind}": "".join(f"{kind}:{kind[:10]}{key}\t{value}\n" for key, value in rows) for kind in kinds})
    streaming("-D streamkit.memory=1M -input in -output out -mapper cat -reducer aggregate -numReduceTasks 2")
    expected = Counter()
    for key in {key for key, _ in rows}:
        values = [value for other, value in rows if other == key]
        results = (sum(values), min(values), len(set(values)), float(sum(values)))
        expected.update(f"{kind[:10]}{key}\t{result}" for kind, result in zip(kinds, results, strict=True))
    assert Counter(b"".join(parts()).decode().splitlines()) == expected
