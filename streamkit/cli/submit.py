"""`streamkit submit`."""

from typing import Any

import click

from streamkit.cli import common


@click.command()
@common.job_argument
@common.inputs_argument
@click.option("-o", "--output", type=common.PATH, required=True, metavar="FOLDER", help="Where the parts go.")
@common.reducers_option
@common.define_option
@click.option("--local-paths", is_flag=True, help="Upload the inputs from here, and download the result.")
@common.overwrite_option
@common.resume_option
@click.option("--python", metavar="COMMAND", help="The nodes' interpreter for Python scripts.")
@click.option("--archive", "archives", multiple=True, metavar="FILE[#NAME]", help="Unpack this in each task's folder.")
@click.option("--libjars", multiple=True, metavar="JAR[,JAR...]", help="Add these to the class path, as for Avro.")
@click.option("--allow-large", is_flag=True, help="Ship more than 100 MB of the job's files.")
@click.option("--resource-manager", metavar="HOST:PORT", help="The YARN cluster.  [default: the client's]")
@click.option("--fs", metavar="URI", help="The file system.  [default: the client's]")
@click.option("--hadoop", metavar="PATH", help="The `hadoop` command, or its home.")
@click.option("--streaming-jar", metavar="PATH", help="hadoop-streaming.jar, if it is in no usual place.")
@click.option(
    "--temporary-cluster",
    type=click.IntRange(1, 16),
    metavar="N",
    help="Start HDFS and YARN here with N node managers, for this job alone. Implies --local-paths.",
)
@click.option("--keep", type=click.FloatRange(min=0), metavar="SECONDS", help="Keep the temporary cluster for a while.")
@common.dry_run_option
@common.json_option
def command(job: str, inputs: tuple[str, ...], output: str, as_json: bool, **given: Any) -> None:
    """Run a job on Hadoop, through the client and the configuration that you already have.

    Paths are the cluster's, unless --local-paths is given.

    \b
    Examples:
      streamkit submit wordcount /data/books -o counts -r 8
      streamkit submit wordcount books/ -o counts --temporary-cluster 2
    """
    from streamkit.cli.submitting import Request
    from streamkit.report.session import reporting

    if given["keep"] is not None and not given["temporary_cluster"]:
        raise click.UsageError("--keep needs --temporary-cluster.")
    for option in ("resource_manager", "fs", "resume", "dry_run"):
        if given["temporary_cluster"] and given[option]:
            raise click.UsageError(f"--{option.replace('_', '-')} cannot go with --temporary-cluster.")
    with reporting(job, verbose=False, page=None, brief=False) as reporter:
        request = Request(job, list(inputs), output, reporter, **given)
        if given["dry_run"]:
            common.print_commands(request.commands())
        else:
            request.submit(lambda summary: common.print_summary(summary, reporter, as_json))
