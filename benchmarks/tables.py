"""A sum by key over two columns of a table, and a run that skips bad lines."""

from benchmarks.harness import Workload

HERE = "$SCRIPTS/tables"
SORT_AND_SUM = f'sort | python3 {HERE}/sum.py > "$OUT"'


def job(toml: str = "", mapper: str = "") -> str:
    """Return a command that lays out the folder `job`, whose reducer adds up by key."""
    command = f"mkdir job; cp {HERE}/sum.py job/reducer.py; echo 'split = true\nper_key = true\n{toml}' > job/job.toml"
    return f"{command}; cp {HERE}/{mapper} job/mapper.py" if mapper else command


def sum_by_key(title: str, input_format: str, peer: str, mapper: str) -> Workload:
    return Workload(
        f"Table: sum by key, {title}",
        f"quotes.{input_format}",
        {"run": 'streamkit run job "$IN" -o "$OUT"'},
        {peer: f"{mapper} | {SORT_AND_SUM}", "DuckDB": f'$PYTHON {HERE}/with_duckdb.py "$IN" "$OUT"'},
        prepare=job(f'input_format = "{input_format}"\ncolumns = ["symbol", "volume"]\ncombiner = "reducer.py"'),
    )


WORKLOADS = [
    sum_by_key("300 MB of CSV", "csv", "csv.reader in a pipe", f'python3 {HERE}/csv_mapper.py < "$IN"'),
    sum_by_key("the same as Parquet", "parquet", "pyarrow in a pipe", f'$PYTHON {HERE}/parquet_mapper.py "$IN"'),
    Workload(
        "Table: 13 bad lines in 1.4 million",
        "events.jsonl",
        {"run --skip-bad 13": 'streamkit run job "$IN" -o "$OUT" --skip-bad 13'},
        {"the clean run": 'streamkit run job clean -o "$OUT"'},
        prepare=job(mapper="json_mapper.py") + "; grep '}$' \"$IN\" > clean",
    ),
]
