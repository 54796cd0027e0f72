"""`streamkit new`."""

import shlex
import shutil
from pathlib import Path

import click

from streamkit.errors import UsageError

_TEMPLATE = Path(__file__).parent.parent / "template"


@click.command()
@click.argument("name", type=click.Path(path_type=Path))
def command(name: Path) -> None:
    """Write a working job, with sample input and a test, into the new folder NAME.

    \b
    Example:
      streamkit new myjob
    """
    if name.exists() and (not name.is_dir() or any(name.iterdir())):
        raise UsageError(f"{name} already exists. Choose another name.")
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(_TEMPLATE, name, ignore=skipped, copy_function=shutil.copyfile, dirs_exist_ok=True)
    for script in ("mapper.py", "reducer.py"):
        (name / script).chmod(0o755)
    folder = shlex.quote(str(name))
    click.echo(f"Wrote {folder}. Try it:\n  streamkit run {folder} {folder}/sample.txt\n  pytest {folder}")
