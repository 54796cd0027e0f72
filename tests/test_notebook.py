"""The API in a real Jupyter kernel."""

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

CELLS = [
    "%%writefile upper.py\nimport sys\nsys.stdout.write(sys.stdin.read().upper())",
    "import streamkit\nstreamkit.run({'mapper': 'upper.py'}, text={'a.csv': '<i>\\t$a$\\n'}, trace=True)",
    "streamkit.check_job({'mapper': 'cat'}, text='a\\n')",
    "streamkit.run({'mapper': 'ls /no-such-file'}, text='a\\n')",
    "streamkit.activate_env()\n!hdfs dfs -mkdir -p books\n!hdfs dfs -ls",
]


def test_a_notebook_runs_shows_and_explains_jobs(monkeypatch, tmp_path):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in CELLS])
    nbclient.NotebookClient(notebook, timeout=120, allow_errors=True).execute()
    _, (result,), (report,), (failure,), listing = (cell.outputs for cell in notebook.cells)
    assert "<I>\t$A$" in result.data["text/plain"]
    assert "<table>" in result.data["text/html"]
    assert "<I>" not in result.data["text/html"]
    assert "No difference found" in report.data["text/plain"]
    assert failure.traceback[0].startswith("JobFailed: ")
    assert "No such file" in "\n".join(failure.traceback)
    assert "Found 1 items" in "".join(output.text for output in listing)
