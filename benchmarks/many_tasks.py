"""Work of many short tasks, or of one long reducer, where the runner can go under the time of the scripts alone."""

from benchmarks.commands import streaming
from benchmarks.harness import Workload
from benchmarks.scripts_at_work import EXECUTABLES, MAPPER, PIPE, TUTORIAL, madoop, run

COLD = "-D streamkit.warm=false"
NUMPY_MAPPER = "$PYTHON $SCRIPTS/numpy_mapper.py"
COMBINER = '-combiner "python3 $SCRIPTS/tutorial/reducer.py"'


def files_of_200_lines(count: int) -> str:
    return f'mkdir in; head -n {200 * count} "$IN" | split -a 3 -l 200 - in/'


def on_each_file(mapper: str) -> str:
    return f'ls in/* | xargs -P $CORES -I % sh -c "exec {mapper} < %" > /dev/null'


def tutorial_job(toml: str) -> str:
    return f"cp -r \"$SCRIPTS/tutorial\" job; printf '{toml}' > job/job.toml"


def with_32_of_each(options: str) -> str:
    return streaming(f"{TUTORIAL} -numReduceTasks 32 {options}", "-D mapreduce.job.maps=32", "in")


WORKLOADS = [
    Workload(
        "Tasks: 1,000 files of 200 lines",
        "text-10m",
        {"streaming": streaming(TUTORIAL, source="in"), "run": run('"$SCRIPTS/tutorial"', source="in")},
        {"cold starts": streaming(TUTORIAL, COLD, "in"), "madoop": madoop("in")},
        prepare=f"{EXECUTABLES}; {files_of_200_lines(1000)}",
        floor=on_each_file(MAPPER.replace('"', "")),
    ),
    Workload(
        "Tasks: 200 such files, a mapper that imports numpy",
        "text-10m",
        {"streaming": streaming(f'-mapper "{NUMPY_MAPPER}"', source="in")},
        {},
        prepare=files_of_200_lines(200),
        floor=on_each_file(NUMPY_MAPPER),
    ),
    Workload(
        "Tasks: 20 MB, 32 maps, 32 reducers, a combiner",
        "text",
        {"streaming": with_32_of_each(COMBINER)},
        {"without the combiner": with_32_of_each("")},
        prepare='head -n 360000 "$IN" > in',
    ),
    Workload(
        "Tasks: a 20-round loop of Python scripts",
        "100-lines",
        {"run": run("job")},
        {"cold starts": run("job", COLD)},
        prepare=tutorial_job("rounds = 20"),
    ),
    Workload(
        "Tasks: tutorial scripts, 100 MB, one part, `per_key`",
        "text",
        {"run": run("job"), "run --python pypy3": run("job", "--python pypy3")},
        {"pipe": PIPE},
        prepare=tutorial_job("split = true\\nper_key = true"),
        digest="cksum",
    ),
]
