"""The README and the tutorial, followed word for word in an empty environment."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from streamkit.cli.main import COMMANDS
from tests.support import FIXTURES, ROOT, follow, parts, readme_commands, shell, streamkit, write


@pytest.fixture(scope="module")
def virtual_environment(tmp_path_factory):
    """An environment that starts empty. The tests share it, so that numpy and pyarrow are installed only once."""
    folder = tmp_path_factory.mktemp("env")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    # Installing pip takes seconds, so this one hands its work to the pip of the tests' own environment.
    write({folder / "bin/pip": f'#!/bin/sh\nexec "{sys.executable}" -m pip --python "{folder}/bin/python" "$@"\n'})
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def variables(virtual_environment):
    """The variables of a shell in which that environment is active, and streamkit is not installed."""
    others = [folder for folder in os.environ["PATH"].split(os.pathsep) if folder != os.path.dirname(sys.executable)]
    variables = os.environ | {"PATH": os.pathsep.join([str(virtual_environment / "bin"), *others])}
    variables["PIP_COMPILE"] = "false"  # Python then compiles only the modules that are used.
    variables.pop("PYTHONPATH", None)
    if (virtual_environment / "bin/streamkit").exists():
        shell("pip uninstall --yes hadoop-streamkit", env=variables)
    return variables


def copy_the_working_tree():
    """Make the folder `clone`, with the checkout's files as they are now, whether they are committed or not."""
    shutil.copytree(ROOT, "clone", ignore=shutil.ignore_patterns(".*", "build", "dist", "__pycache__"))


@pytest.mark.xdist_group("installs")
def test_the_readme_from_a_wheel(variables):
    copy_the_working_tree()
    for command in readme_commands(ROOT / "README.md"):
        shell(command, cwd="clone", env=variables)
    assert parts("clone/counts") == parts("clone/here") == parts(FIXTURES / "wordcount" / "expected")
    shutil.rmtree("clone")
    assert shell("echo b a b | streamkit run top_words -", env=variables) == b"b\t2\na\t1\n"


@pytest.mark.xdist_group("installs")
@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_the_tutorial_from_a_git_url(variables):
    copy_the_working_tree()
    # pip installs a repository's last commit, so the copy becomes a repository of its own. A git hook that runs the
    # tests sets variables such as GIT_DIR, which would point these commands at the real one.
    variables = {name: value for name, value in variables.items() if not name.startswith("GIT_")}
    commit = "git -c user.name=test -c user.email=test@example.com commit --message=test"
    shell(f"git init; git add .; {commit}", cwd="clone", env=variables | {"GIT_CONFIG_GLOBAL": os.devnull})
    shell(f"pip install 'git+{Path('clone').resolve().as_uri()}' pytest", env=variables)
    shutil.rmtree("clone")
    os.mkdir("empty")
    follow(ROOT / "docs/tutorial.md", cwd="empty", env=variables)


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/how-to/*.md")), ids=lambda page: page.stem)
def test_a_how_to_page(page):
    """tests/live and tests/stores run the blocks that need Hadoop or a store."""
    follow(page, skipped="streamkit submit|s3://")


def test_the_readme_shows_what_the_commands_print():
    shown = re.findall(r"```text\n\$ (.*?)\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    assert len(shown) == 2
    for command, printed in shown:
        assert printed in shell(f"{command} 2>&1 || [ $? = 1 ]", cwd=ROOT).decode()


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[#)]", page.read_text())
    assert [target for target in targets if not Path(page.parent, target).exists()] == []
    for target, anchor in re.findall(r"\]\(([^)#:]*)#([^)]+)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", Path(page.parent, target or page).read_text(), re.M)
        assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings]


@pytest.mark.parametrize("command", [command.name for command in COMMANDS])
def test_help_has_an_example(command):
    assert re.search(rf"Examples?:\n.*streamkit {command}", streamkit(command, "--help").stdout.decode())


@pytest.mark.parametrize(
    ("words", "offer"),
    [("ru", "plain,run"), ("run wordc", "plain,wordcount"), ("streaming -numR", "plain,-numReduceTasks")],
)
def test_completion(words, offer):
    request = {
        "_STREAMKIT_COMPLETE": "bash_complete",
        "COMP_WORDS": f"streamkit {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    assert streamkit(env=os.environ | request).stdout.decode().split() == [offer]
