"""Scripts written for Hadoop under `streamkit env`, and data on an object store."""

import os

from benchmarks.harness import Workload
from benchmarks.scripts_at_work import run

_HANDOUT = """cat > handout.sh <<'END'
hdfs dfs -mkdir -p books
hdfs dfs -put "$IN" books
mapred streaming -input books -output counts -mapper "python3 $SCRIPTS/tutorial/mapper.py" \\
    -reducer "python3 $SCRIPTS/tutorial/reducer.py"
hdfs dfs -cat 'counts/part-*' > "$OUT"
hdfs dfs -rm -r books counts
END"""
_TUTORIAL = '"$SCRIPTS/tutorial"'

WORKLOADS = [
    Workload(
        "Env: a handout of five commands",
        "100-lines",
        {"env": "STREAMKIT_HDFS=hdfs streamkit env bash -e handout.sh"},
        {"Hadoop": "bash -e handout.sh"},
        prepare=_HANDOUT,
    ),
    Workload(
        "Env: hdfs dfs -cat",
        "100-lines",
        {"env": '. ./env.sh; hdfs dfs -cat "$IN" > "$OUT"'},
        {"Hadoop": 'hdfs dfs -cat "$IN" > "$OUT"'},
        prepare="streamkit env --local > env.sh",
    ),
]

# Only `make bench-s3` has a server, and a network namespace in which to talk to it.
if os.environ.get("AWS_ENDPOINT_URL", "").startswith("http://127.0.0.1:"):
    WORKLOADS += [
        Workload(
            f"S3: {name}, 100 MB from a loopback server",
            "text",
            {"run": run(job, "-r 2", f"s3://data/{key}")},
            {"from the disk": run(job, "-r 2")},
            prepare=f'streamkit env hadoop fs -put "$IN" s3://data/{key}',
        )
        for key, (name, job) in enumerate((("tutorial scripts", _TUTORIAL), ("the bundled word count", "wordcount")))
    ]
