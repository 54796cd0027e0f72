"""`streamkit jobs`."""

import click


@click.command()
@click.option("--paths", is_flag=True, help="Show each job's folder, to read or copy it.")
def command(paths: bool) -> None:
    """List the bundled jobs, which run by name from any folder.

    \b
    Example:
      streamkit jobs --paths
    """
    from streamkit.job.folder import bundled_jobs, load_job

    for name, folder in bundled_jobs().items():
        click.echo(f"{name:16}{folder if paths else load_job(folder).description}")
