"""What is timed."""

from benchmarks.harness import Workload

IO = '-input "$IN" -output "$OUT"'
MAPPER = '$PYTHON "$SCRIPTS"/tutorial_mapper.py'
REDUCER = '$PYTHON "$SCRIPTS"/tutorial_reducer.py'
TUTORIAL = '-mapper "$PYTHON $SCRIPTS/tutorial_mapper.py" -reducer "$PYTHON $SCRIPTS/tutorial_reducer.py"'


def within_budget(size: str, source: str, repeats: int) -> Workload:
    return Workload(
        f"{size} in 256 MB",
        source,
        {"streaming": f"streamkit streaming -D streamkit.memory=256M {IO} -mapper cat -reducer cat"},
        {"GNU sort": 'sort -S256M --parallel=$CORES "$IN" -o "$OUT"'},
        digest="cut -f1 | cksum" if "one key" in size else "cksum",
        repeats=repeats,
    )


WORKLOADS = [
    Workload(
        "500 MB of 100-byte records",
        "records",
        {
            "streaming": f"streamkit streaming {IO} -mapper cat -reducer cat",
            "sort": 'streamkit sort < "$IN" > "$OUT"',
        },
        {"GNU sort": 'sort -S2G --parallel=$CORES "$IN" -o "$OUT"'},
        digest="cksum",
    ),
    Workload(
        "Tutorial word count, 100 MB, 2 reducers",
        "text",
        {"streaming": f"streamkit streaming {IO} {TUTORIAL} -numReduceTasks 2"},
        {"pipe": f'{MAPPER} < "$IN" | sort | {REDUCER} > "$OUT"'},
        prepare=f'split -n l/$CORES "$IN" map-; {MAPPER} < "$IN" | sort > sorted; split -n l/2 sorted reduce-',
        floor=f"for f in map-*; do {MAPPER} < $f > /dev/null & done; wait; "
        f"for f in reduce-*; do {REDUCER} < $f > /dev/null & done; wait",
    ),
    within_budget("500 MB", "records", 3),
    within_budget("5 GB", "records-5g", 1),
    within_budget("5 GB, half under one key,", "records-5g-hot", 1),
]
