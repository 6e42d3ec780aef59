"""The manual's examples run as written. A block that begins with `# NAME` is that file."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def files(page):
    return dict(
        re.findall(
            r"```(?:python|toml|ini)\n(?:#|;) (\S+\.(?:py|toml|fio))\n(.*?)```", page.read_text(), re.DOTALL
        )
    )


def commands(page):
    """Those that need no real drive. One that should not pass says so in its comment."""
    return re.findall(
        r"^(ssdgate run [^#\n]*--drive sim:[^#\n]*)(?:#.*?exit (\d))?", page.read_text(), re.MULTILINE
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if files(page) or commands(page)], ids=lambda page: page.name
)
def test_examples(project, page):
    for name, text in files(page).items():
        project.write(name, text)
    for line in re.findall(r"^(?:printf|truncate) .*", page.read_text(), re.MULTILINE):
        subprocess.run(line, shell=True, cwd=project.folder, check=True)
    lines = commands(page)
    lines += [
        (f"ssdgate run {name} --drive sim:steady", "")
        for name in files(page)
        if name.endswith(".py") and name not in str(lines)
    ]
    for line, code in lines:
        run = project.ssdgate(*shlex.split(line, comments=True)[1:])
        assert run.code == int(code or 0), f"{line}\n{run.stdout}{run.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
