"""The README and the tutorial, followed word for word in an empty environment."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from streamkit.cli.main import COMMANDS
from tests.support import FIXTURES, ROOT, parts, readme_commands, shell, streamkit


def empty_environment():
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    others = [folder for folder in os.environ["PATH"].split(os.pathsep) if folder != os.path.dirname(sys.executable)]
    return os.environ | {"PATH": os.pathsep.join([os.path.abspath("env/bin"), *others])}


def test_the_readme_from_a_wheel():
    variables = empty_environment()
    shutil.copytree(ROOT, "clone", ignore=shutil.ignore_patterns(".*", "build", "__pycache__"))
    for command in readme_commands(ROOT / "README.md"):
        shell(command, cwd="clone", env=variables)
    assert parts("clone/counts") == parts("clone/here") == parts(FIXTURES / "wordcount" / "expected")
    shutil.rmtree("clone")
    assert shell("echo b a b | streamkit run top_words -", env=variables) == b"b\t2\na\t1\n"


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_the_tutorial_from_a_git_url():
    variables = empty_environment()
    shell(f"pip install 'git+{ROOT.as_uri()}' pytest", env=variables)
    os.mkdir("empty")
    printed = b""
    for kind, block in re.findall(r"^```(sh|text)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.M | re.S):
        if kind == "sh":
            printed = shell(block, cwd="empty", env=variables)
        else:
            assert printed.decode() == block


def test_the_readmes_finding_is_what_check_prints():
    [shown] = re.findall(r"```text\n\$ (.*?)\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    assert shown[1] in streamkit(*shown[0].split()[1:], cwd=ROOT, code=1).stdout.decode()


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[#)]", page.read_text())
    assert [target for target in targets if not Path(page.parent, target).exists()] == []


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
