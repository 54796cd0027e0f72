"""Work in which the user's scripts take most of the time, through each interface."""

from benchmarks.commands import hadoop, streaming
from benchmarks.harness import Workload

MAPPER, REDUCER = (f'python3 "$SCRIPTS"/tutorial/{role}.py' for role in ("mapper", "reducer"))
TUTORIAL = '-mapper "python3 $SCRIPTS/tutorial/mapper.py" -reducer "python3 $SCRIPTS/tutorial/reducer.py"'
PIPE = f'{MAPPER} < "$IN" | sort | {REDUCER} > "$OUT"'
SPLIT_FOR_MAPS = 'split -n l/$CORES "$IN" map-'
# madoop runs scripts only by their #! line.
EXECUTABLES = (
    'for f in mapper reducer; do (echo "#!$TMP/bin/python3"; cat "$SCRIPTS/tutorial/$f.py") > $f; chmod +x $f; done'
)
COUNTING = 'awk \'{ print; print \\"reporter:counter:rows,seen,1\\" > \\"/dev/stderr\\" }\''


def side_by_side(command: str, prefix: str) -> str:
    return f"for f in {prefix}-*; do {command} < $f > /dev/null & done; wait"


def run(job: str, options: str = "", source: str = '"$IN"') -> str:
    return f'streamkit run {job} {source} -o "$OUT" {options}'


def api(reducers: int) -> str:
    call = f"streamkit.run('$SCRIPTS/tutorial', '$IN', '$OUT', reducers={reducers})"
    return f'"$PYTHON" -c "import streamkit; {call}"'


def madoop(source: str) -> str:
    return f'madoop -input {source} -output "$OUT" -mapper ./mapper -reducer ./reducer'


def tutorial(reducers: int, more_peers: dict[str, str]) -> Workload:
    return Workload(
        f"Words: tutorial scripts, 100 MB, {reducers} reducer" + "s" * (reducers > 1),
        "text",
        {
            "streaming": streaming(f"{TUTORIAL} -numReduceTasks {reducers}"),
            "run": run('"$SCRIPTS/tutorial"', f"-r {reducers}"),
            "Python API": api(reducers),
        },
        more_peers,
        prepare=f'{SPLIT_FOR_MAPS}; tr " " "\\n" < "$IN" | sort -S2G | sed "s/$/\\t1/" > all; '
        f"split -n l/{reducers} all reduce-",
        floor=f"{side_by_side(MAPPER, 'map')}; {side_by_side(REDUCER, 'reduce')}",
    )


WORKLOADS = [
    tutorial(1, {}),
    tutorial(
        2,
        {
            "pipe": PIPE,
            "parallel and sort": f'parallel --pipepart -a "$IN" --block -1 {MAPPER} | sort -S2G | {REDUCER} > "$OUT"',
            "Hadoop": hadoop(f"{TUTORIAL} -numReduceTasks 2"),
        },
    ),
    Workload(
        "Words: tutorial scripts and a combiner, 100 MB",
        "text",
        {"streaming": streaming(f'{TUTORIAL} -combiner "python3 $SCRIPTS/tutorial/reducer.py" -numReduceTasks 2')},
        {"Hadoop": hadoop(f'{TUTORIAL} -combiner "python3 $SCRIPTS/tutorial/reducer.py" -numReduceTasks 2')},
    ),
    Workload(
        "Words: the task library, 100 MB, 2 reducers",
        "text",
        {"run": run('"$SCRIPTS/library_wordcount"', "-r 2")},
        {"tutorial scripts through run": run('"$SCRIPTS/tutorial"', "-r 2")},
    ),
    Workload(
        "Words: the bundled job, 100 MB",
        "text",
        {"run": run("wordcount")},
        {
            "Hadoop (Java WordCount)": 'hadoop jar "$HADOOP_HOME"/share/hadoop/mapreduce/*examples*.jar wordcount '
            '-D mapreduce.local.map.tasks.maximum=$CORES "$IN" "$OUT"'
        },
    ),
    Workload(
        "Small: 100 lines",
        "100-lines",
        {
            "streaming": streaming(TUTORIAL),
            "run": run('"$SCRIPTS/tutorial"'),
            "Python API": api(1),
        },
        {
            "pipe": PIPE,
            "madoop": madoop('"$IN"'),
            "mrjob": '"$PYTHON" "$SCRIPTS/mrjob_wordcount.py" -r local "$IN" > "$OUT"',
            "Hadoop": hadoop(TUTORIAL),
        },
        prepare=EXECUTABLES,
    ),
    Workload("Small: --help", "100-lines", {"streamkit": 'streamkit --help > "$OUT"'}, {}),
    Workload(
        "Small: a 20-round loop of `cat` and `cat`",
        "100-lines",
        {"run": run("loop")},
        {},
        prepare='mkdir loop; printf \'mapper = "cat"\\nreducer = "cat"\\nrounds = 20\' > loop/job.toml',
        floor='for round in $(seq 40); do cat < "$IN" > /dev/null; done',
    ),
    Workload("Check: word count on 100 MB", "text", {"check": 'streamkit check wordcount "$IN" > "$OUT"'}, {}),
    Workload(
        "Check: PageRank's three steps",
        "100-lines",
        {"check": 'streamkit check pagerank "$ROOT/fixtures/pagerank/input" > "$OUT"'},
        {},
    ),
    Workload(
        "Map-only: grep over 270 MB",
        "clicks",
        {"streaming": streaming("-mapper 'grep /page/1' -reducer NONE")},
        {"pipe": 'grep /page/1 < "$IN" > "$OUT"', "Hadoop": hadoop("-mapper 'grep /page/1' -reducer NONE")},
    ),
    Workload(
        "Map-only: a counter line for each of a million records",
        "records-100m",
        {"streaming": streaming(f'-mapper "{COUNTING}" -reducer NONE')},
        {"Hadoop": hadoop(f'-mapper "{COUNTING}" -reducer NONE')},
        prepare=SPLIT_FOR_MAPS,
        floor=side_by_side(COUNTING.replace("\\", "") + " 2> /dev/null", "map"),
    ),
]
