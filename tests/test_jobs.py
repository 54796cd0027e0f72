"""The bundled jobs."""

import ast
import os
import random
import re
import shutil
from pathlib import Path

import networkx
import numpy as np
import pytest

import streamkit as api
from streamkit.job.folder import bundled_jobs
from tests.support import (
    FIXTURES,
    JOBS,
    ROOT,
    assert_same_records,
    link_the_checkout,
    parts,
    readme_commands,
    shell,
    streamkit,
    write,
)

STANDALONE = [
    "wordcount",
    "even_sum",
    "palindromes",
    "factorial",
    "armstrong",
    "max_close",
    "key_filter",
    "three_letter",
]
OLDEST_PYTHON = next(Path.home().glob(".pyenv/versions/3.6*/bin/python3"), None) or shutil.which("python3.6")


def expected(name):
    return b"".join(parts(FIXTURES / name / "expected"))


@pytest.mark.parametrize("name", bundled_jobs())
def test_run_by_name_gives_the_expected_output(name):
    done = streamkit("run", name, FIXTURES / name / "input")
    assert_same_records(done.stdout, expected(name))
    assert "warning" not in done.stderr


@pytest.mark.parametrize("name", bundled_jobs())
def test_warm_and_cold_starts_give_the_same_bytes(name):
    few_rounds = {"TOLERANCE": 0.1} if name == "pagerank" else {}
    warm, cold = (
        api.run(name, FIXTURES / name / "input", properties=few_rounds | {"streamkit.warm": setting})
        for setting in ("always", "false")
    )
    assert (warm.read_bytes(), warm.counters) == (cold.read_bytes(), cold.counters)


@pytest.mark.parametrize("name", STANDALONE)
def test_the_readmes_commands_agree(name):
    link_the_checkout()
    pipe, _, on_hadoop, *_ = readme_commands(JOBS / name / "README.md")
    assert shell(pipe) == expected(name)
    shell(on_hadoop.replace("mapred", "streamkit", 1))
    assert b"".join(parts()) == expected(name)


@pytest.mark.parametrize("name", ["grep", "lookup_join", "sessions", "top_words"])
def test_library_jobs_run_in_a_pipe(name):
    link_the_checkout()
    printed = shell(readme_commands(JOBS / name / "README.md")[0])
    assert printed == (expected(name).splitlines(True)[0] if name == "grep" else expected(name))


@pytest.mark.skipif(not OLDEST_PYTHON, reason="Python 3.6 is not installed")
@pytest.mark.parametrize("name", bundled_jobs())
def test_python_3_6_in_the_c_locale(name):
    os.mkdir("bin")
    os.symlink(OLDEST_PYTHON, "bin/python3")
    environment = os.environ | {"PATH": f"{os.getcwd()}/bin:{os.environ['PATH']}", "LC_ALL": "C"}
    assert_same_records(streamkit("run", name, FIXTURES / name / "input", env=environment).stdout, expected(name))


@pytest.mark.parametrize("path", [*JOBS.rglob("*.py"), ROOT / "streamkit" / "task.py"], ids=str)
def test_what_runs_on_nodes_has_the_syntax_of_3_6(path):
    assert ast.parse(path.read_text(), feature_version=(3, 6))
    assert path.parent.name not in STANDALONE or "streamkit" not in path.read_text()


@pytest.mark.parametrize("python", ["python3", OLDEST_PYTHON], ids=["current", "3.6"])
def test_wordcount_in_a_pipe_keeps_any_bytes_and_cuts_where_java_does(python):
    if not python:
        pytest.skip("Python 3.6 is not installed")
    Path("in").write_bytes(b"\xef\xbb\xbfa\vb  c\fd\xc2\xa0e \xff\r\n\r\n\xff\t\xc2\x85\x1c c\rlast\xc3")
    scripts = JOBS / "wordcount"
    printed = shell(f"export LC_ALL=C; {python} {scripts}/mapper.py < in | sort | {python} {scripts}/reducer.py")
    assert printed == b"a\vb\t1\nc\t2\nd\xc2\xa0e\t1\nlast\xc3\t1\n\xc2\x85\x1c\t1\n\xff\t2\n"


@pytest.mark.parametrize("script", ["mapper.py", "reducer.py"])
def test_wordcount_fits_on_a_board(script):
    assert len((JOBS / "wordcount" / script).read_text().splitlines()) <= 20


def percent_saved_by_the_combiner(job, source):
    return int(re.search(r"the combiner saved .* \((\d+)%\)", streamkit("run", job, source).stderr)[1])


def test_the_combiner_of_a_new_job_saves_most_of_the_traffic():
    streamkit("new", "job")
    assert percent_saved_by_the_combiner("job", "job/sample.txt") > 50


def test_the_combiner_of_top_words_saves_traffic():
    assert percent_saved_by_the_combiner("top_words", FIXTURES / "top_words" / "input") > 25


@pytest.mark.parametrize(("name", "result"), [("factorial", "5\t120"), ("armstrong", "5\tis Armstrong")])
def test_an_integer_may_have_any_number_of_digits(name, result):
    assert api.run(name, text=f"{'9' * 5000} {'0' * 5000}5\n").lines() == [result]


def test_three_letter_share():
    link_the_checkout()
    readme = JOBS / "three_letter" / "README.md"
    assert shell(readme_commands(readme)[-1]) == b"58.8%\n"  # 10 of 17 words
    assert "58.8%" in readme.read_text()


def test_even_sum_has_no_limit_on_digits():
    result = api.run("even_sum", text="2" + "0" * 5000 + " x 2\n")
    assert result.lines() == ["Sum of Even Numbers:\t2" + "0" * 4999 + "2"]
    assert result.counters == {"words": {"not integers": 1}}


PRICES = (FIXTURES / "max_close" / "input" / "prices.csv").read_text()
AS_SAVED = {
    "tabs": PRICES.replace(",", "\t"),
    "semicolons": PRICES.replace(",", ";").replace(".", ","),
    "semicolons and points": PRICES.replace(",", ";"),
    "thousands": PRICES.replace(",", ";").replace(".", ",").replace("1234,50", "1.234,5"),
    "blanks in thousands": PRICES.replace(",", ";").replace(".", ",").replace("1234,50", "1\xa0234,50"),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in PRICES.splitlines()),
    "no header, BOM and CRLF": "\ufeff" + PRICES.split("\n", 1)[1].replace("\n", "\r\n"),
    "title and blank rows": "Prices, 2020\n\n,,,,,,,,\n" + PRICES.replace("\n", "\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in PRICES.splitlines()),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_max_close_reads_a_file_as_people_save_it(form):
    result = api.run("max_close", text=AS_SAVED[form], properties={"fs.local.block.size": 200})
    assert result.read_bytes() == expected("max_close")
    assert result.counters["rows"]["read"] == 5


def test_max_close_refuses_a_header_with_other_columns():
    with pytest.raises(api.JobFailed, match="has it in column 5"):
        api.run("max_close", text=PRICES.replace("high,low,close", "close,high,low"))


def test_max_close_without_a_readable_row_fails():
    log = streamkit("run", "max_close", "-", "-o", "out", stdin=b"AAA|9.75\n", code=1).stderr
    assert "rows,read to be at least 1" in log
    assert "rows,unreadable = 1" in log
    assert not os.listdir()


@pytest.mark.parametrize("name", ["inverted_index", "tfidf", "top_words", "three_letter"])
def test_a_separate_accent_stays_with_its_letter(name):
    assert "\xe9t\xe9" in api.run(name, text="title\te\u0301te\u0301\n").read_bytes().decode().split()


def test_a_header_is_no_edge():
    result = api.run("pagerank", text="Source,Target\na,b\nb,a\n")
    assert result.pairs() == [("a", "0.500000000000"), ("b", "0.500000000000")]
    assert result.counters["rows"] == {"headers": 1}


def test_sessions_reads_whole_seconds_with_a_point():
    result = api.run("sessions", text="u,10.0\nu,20.00\nu,30.000\n")
    assert (result.lines(), result.counters["rows"]["unreadable"]) == (["u\t10\t20\t2"], 1)


@pytest.mark.parametrize("row", ["Total\t30\t", '"TOTAL:","30",""', "Grand Total;30;2", "u Total,30"])
def test_a_totals_row_is_no_user(row):
    result = api.run("sessions", text=f"Total,10,/home\ntotal7,20\n{row}\n")
    assert result.lines() == ["Total\t10\t10\t1", "total7\t20\t20\t1"]
    assert result.counters["rows"] == {"read": 2, "totals": 1}


def test_a_totals_row_is_no_edge():
    assert [node for node, _ in api.run("pagerank", text="1,2\n2,1\nTotal,3\n").pairs()] == ["1", "2"]


def test_totals_rows_are_not_joined():
    write({f"in/{path.name}": path.read_text() + "Total\t\t\t2.65\n" for path in (FIXTURES / "join/input").iterdir()})
    assert api.run("join", "in").read_bytes() == expected("join")


def test_a_totals_row_is_no_symbol():
    assert api.run("max_close", text=PRICES + ",Total,,1,2,3,4,5,6\n").read_bytes() == expected("max_close")


def test_lookup_join_without_a_match_fails():
    assert "rows,without a match = 1" in streamkit("run", "lookup_join", "-", stdin=b"AAA,NYSE\n", code=1).stderr


@pytest.mark.parametrize("size", [2_150_000, 3_300_001])
def test_key_filter_keeps_a_large_file_in_order(size):
    lines = [f"{'bB'[n % 2]}{n}\t{'v' * 80}\n" for n in range(size // 88)]
    write({"in": "".join(lines) + "a\t1\n"})
    streamkit("run", "key_filter", "in", "-o", "out", "-D", "LETTER=b")
    assert len(parts()) > 1
    assert b"".join(parts()).decode() == "".join(lines)


def test_pagerank_agrees_with_networkx():
    graph = networkx.gnm_random_graph(80, 200, seed=1, directed=True)
    graph.remove_nodes_from(list(networkx.isolates(graph)))
    assert any(degree == 0 for _, degree in graph.out_degree)
    result = api.run("pagerank", text="".join(f"{a} {b}\n" for a, b in graph.edges), reducers=2)
    google = networkx.google_matrix(graph, alpha=0.85)
    ranks = dict(zip(map(str, graph), np.linalg.matrix_power(google, 256)[0], strict=True))
    assert {node: float(rank) for node, rank in result.pairs()} == pytest.approx(ranks, rel=1e-4)
    assert result.steps[1].converged


def test_kmeans_agrees_with_a_numpy_loop():
    chance = random.Random(2)
    points = np.array([[chance.gauss(3 * (n % 4), 1), chance.gauss(n % 2, 1)] for n in range(400)])
    write({"in": "".join(f"{x!r} {y!r}\n" for x, y in points.tolist())})
    task, steps = "K=4 python3 -m streamkit.task", JOBS / "kmeans" / "steps.py"
    seeds = shell(f"{task} mapper {steps}:candidates < in | sort | {task} reducer {steps}:seeds")
    centroids = np.loadtxt(seeds.decode().splitlines())[:, 1:]
    for _ in range(200):
        nearest = ((points[:, None] - centroids) ** 2).sum(axis=2).argmin(axis=1)
        centroids = np.array([points[nearest == number].mean(axis=0) for number in range(4)])
    result = api.run("kmeans", "in", reducers=2, properties={"K": 4, "fs.local.block.size": 9000})
    assert np.loadtxt(sorted(result.lines()))[:, 1:] == pytest.approx(centroids)
    assert result.steps[1].rounds > 2
