"""Command lines that several workloads share."""

PACKAGE = "org.apache.hadoop"
# As many tasks at once as there are cores, and room to sort each map's output without spilling twice.
_TUNED = (
    "-D mapreduce.local.map.tasks.maximum=$CORES -D mapreduce.local.reduce.tasks.maximum=$CORES "
    "-D mapreduce.task.io.sort.mb=400 -D mapreduce.client.completion.pollinterval=50"
)


def streaming(options: str, generic: str = "", source: str = '"$IN"') -> str:
    return f'streamkit streaming {generic} -input {source} -output "$OUT" {options}'


def hadoop(options: str, generic: str = "", source: str = '"$IN"') -> str:
    command = streaming(options, f"{_TUNED} {generic}", source)
    return "HADOOP_OPTS=-Xmx4g mapred" + command.removeprefix("streamkit")


def compressed(codec: str, kind: str = "BLOCK") -> str:
    prefix = "-D mapreduce.output.fileoutputformat.compress"
    return f"{prefix}=true {prefix}.codec={PACKAGE}.io.compress.{codec}Codec {prefix}.type={kind}"
