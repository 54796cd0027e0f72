"""Work in which the scripts are `cat`, so that the shuffle is all there is."""

from benchmarks.commands import PACKAGE, compressed, hadoop, streaming
from benchmarks.harness import Workload

CATS = "-mapper cat -reducer cat"
GNU_SORT = "sort -S2G --parallel=$CORES"
# The mapper and then the reducer, each printing into a pipe, with no sort between them.
TWO_CATS = 'cat < "$IN" | cat > /dev/null; cat < "$IN" | cat > "$OUT"'
# The order among equal keys is free.
KEYS = "cut -f1 | cksum"


def key_properties(specs: str, separator: str, fields: int) -> str:
    generic = f"-D stream.num.map.output.key.fields={fields}"
    if specs:
        generic += f" -D mapreduce.job.output.key.comparator.class={PACKAGE}.mapred.lib.KeyFieldBasedComparator"
        generic += f" -D 'mapreduce.partition.keycomparator.options={specs}'"
    if separator != "\t":
        generic += "".join(
            f" -D stream.{stream}.field.separator={separator}"
            for stream in ("map.output", "reduce.input", "reduce.output")
        )
        generic += f" -D mapreduce.output.textoutputformat.separator={separator}"
    return generic


def shape(
    name: str, source: str, specs: str = "", separator: str = "\t", fields: int = 1, digest: str = KEYS
) -> Workload:
    """GNU sort compares only the key (-s), as Hadoop does, or else whole lines, whichever is quicker."""
    generic = key_properties(specs, separator, fields)
    peers = {"GNU sort -s": f'{GNU_SORT} -s -t \'{separator}\' {specs or "-k1,1"} "$IN" -o "$OUT"'}
    peers |= {} if specs else {"GNU sort": f'{GNU_SORT} "$IN" -o "$OUT"'}
    ours = {
        "streaming": streaming(CATS, generic),
        "sort": f'streamkit sort -t \'{separator}\' {specs} < "$IN" > "$OUT"',
    }
    return Workload(name, source, ours, peers | {"Hadoop": hadoop(CATS, generic)}, TWO_CATS, digest=digest)


def within_budget(name: str, source: str) -> Workload:
    ours = {"streaming": streaming(CATS, "-D streamkit.memory=256M")}
    return Workload(name, source, ours, {"GNU sort": 'sort -S256M --parallel=$CORES "$IN" -o "$OUT"'}, digest=KEYS)


def with_reducers(count: int) -> Workload:
    options = f"{CATS} -numReduceTasks {count}"
    peers = {"GNU sort": f'{GNU_SORT} "$IN" -o "$OUT"', "Hadoop": hadoop(options)}
    return Workload(
        f"Sort: 100 MB to {count} reducers", "records-100m", {"streaming": streaming(options)}, peers, TWO_CATS
    )


WORKLOADS = [
    shape("Sort: 500 MB of 100-byte records", "records"),
    shape("Sort: 270 MB of clicks, -k1,1 -k2,2nr", "clicks", "-k1,1 -k2,2nr", fields=2, digest="cut -f1,2 | cksum"),
    shape("Sort: 150 MB, 200-byte keys", "long-keys"),
    shape("Sort: 150 MB, URLs", "urls"),
    shape("Sort: 150 MB, all keys equal", "one-key"),
    shape("Sort: 150 MB, already sorted", "sorted"),
    shape("Sort: 150 MB, non-ASCII keys", "non-ascii"),
    shape("Sort: 150 MB, no tabs", "no-tabs"),
    shape("Sort: 150 MB, 1 MB values", "huge-values"),
    shape("Sort: 150 MB, CRLF", "crlf"),
    shape("Sort: 150 MB, commas", "csv", separator=",", digest="cut -d, -f1 | cksum"),
    shape("Sort: 150 MB, decimals, -k1,1nr", "decimals", "-k1,1nr", digest="cut -f1 | sed s/^-0.000/0.000/ | cksum"),
    with_reducers(8),
    with_reducers(200),
    Workload(
        "Sort: 100 MB, gzip in and out",
        "records-100m",
        {"streaming": streaming(CATS, compressed("Gzip"), "in.gz")},
        {
            "pipe": f'mkdir "$OUT"; gzip -dc in.gz | {GNU_SORT} | gzip > "$OUT/part.gz"',
            "Hadoop": hadoop(CATS, compressed("Gzip"), "in.gz"),
        },
        prepare='gzip -1 < "$IN" > in.gz',
        digest="cksum",
    ),
    within_budget("Budget: 500 MB in 256 MB", "records"),
    within_budget("Budget: 5 GB in 256 MB", "records-5g"),
    within_budget("Budget: 5 GB, half under one key, in 256 MB", "records-5g-hot"),
]
