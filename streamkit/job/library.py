"""The task library as a file that can be shipped."""

import io
import os
import zlib
from pathlib import Path

from streamkit.job.model import Job
from streamkit.job.shipping import LIBRARY_ZIP, scripts_of, shipped_paths


def cache_folder() -> Path:
    """For what outlives a run and can be lost without harm."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "streamkit"


def library_for(job: Job, folder: Path | None) -> str | None:
    """Write the zip if the job needs it: into `folder`, or else where printed commands will still find it."""
    scripts = {job.folder / name for step in job.steps for name in scripts_of(step, job.folder)}
    sources = (path for path in shipped_paths(job, job.files) if path.suffix == ".py" or path in scripts)
    if not any(b"streamkit" in path.read_bytes() for path in sources):
        return None
    content = _zipped()
    path = (folder or cache_folder() / f"library-{zlib.crc32(content):08x}") / LIBRARY_ZIP
    if not path.exists():  # Hadoop fails a job whose files change while it starts
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name(f"{os.getpid()}.new")
        unfinished.write_bytes(content)
        unfinished.replace(path)
    return str(path)


def _zipped() -> bytes:
    """streamkit.task alone, importable from PYTHONPATH."""
    import zipfile

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("streamkit/__init__.py"), b"")
        archive.writestr(zipfile.ZipInfo("streamkit/task.py"), (Path(__file__).parent.parent / "task.py").read_bytes())
    return buffer.getvalue()
