"""What is timed."""

from benchmarks.harness import Workload

IO = '-input "$IN" -output "$OUT"'
MAPPER = 'python3 "$SCRIPTS"/tutorial/mapper.py'
REDUCER = 'python3 "$SCRIPTS"/tutorial/reducer.py'
TUTORIAL = '-mapper "python3 $SCRIPTS/tutorial/mapper.py" -reducer "python3 $SCRIPTS/tutorial/reducer.py"'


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
    Workload(
        "Bundled word count, 100 MB",
        "text",
        {"run": 'streamkit run wordcount "$IN" -o "$OUT" -r $CORES'},
        {
            "Hadoop's Java WordCount": 'hadoop jar "$HADOOP_HOME"/share/hadoop/mapreduce/*examples*.jar wordcount '
            '-D mapreduce.local.map.tasks.maximum=$CORES "$IN" "$OUT"'
        },
        needs={"Hadoop's Java WordCount": "hadoop"},
    ),
    Workload(
        "Word count on the task library, 100 MB, 2 reducers",
        "text",
        {"run": 'streamkit run "$SCRIPTS/library_wordcount" "$IN" -o "$OUT" -r 2'},
        {"the tutorial scripts, also through run": 'streamkit run "$SCRIPTS/tutorial" "$IN" -o "$OUT" -r 2'},
    ),
    Workload(
        "A 20-round loop on 100 lines",
        "100-lines",
        {"run": 'streamkit run loop "$IN" -o "$OUT"'},
        {},
        prepare='mkdir loop; printf \'mapper = "cat"\\nreducer = "cat"\\nrounds = 20\' > loop/job.toml',
        floor='for round in $(seq 20); do cat < "$IN" > /dev/null; cat < "$IN" > /dev/null; done',
    ),
    within_budget("500 MB", "records", 3),
    within_budget("5 GB", "records-5g", 1),
    within_budget("5 GB, half under one key,", "records-5g-hot", 1),
]
