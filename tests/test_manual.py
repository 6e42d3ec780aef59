"""The manual's examples run as written, its links lead somewhere, and what it quotes is true."""

import ast
import re
import shlex
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

from ci import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
FILE = re.compile(r"```(?:python|toml|ini)\n[#;] ([\w-]+\.(?:py|toml|fio))\n(.*?)```", re.DOTALL)
# Those that need no real drive. One that should not pass says so in its comment. Its output may follow.
COMMAND = re.compile(
    r"^(ssdgate (?:run [^#\n]*--drive sim:|compare --baseline [a-z])[^#\n]*)(?:#.*?exit (\d))?"
    r"(?:.*\n```\n\n```text\n([^`]*))?",
    re.MULTILINE,
)


def short(page):
    return str(page.relative_to(ROOT))


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    """Each as a path and an anchor."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text)
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def has_examples(page):
    return any(pattern.search(page.read_text()) for pattern in (FILE, COMMAND))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=short)
def test_examples(project, page):
    text = page.read_text()
    files, commands = dict(FILE.findall(text)), COMMAND.findall(text)
    for name, content in files.items():
        project.write(name, content)
    for line in re.findall(r"^(?:printf|truncate) .*", text, re.MULTILINE):
        subprocess.run(line, shell=True, cwd=project.folder, check=True)
    commands += [
        (f"ssdgate run {name} --drive sim:steady", "", "")
        for name in files
        if name.startswith("test_") and name not in str(commands)
    ]
    for line, code, output in commands:
        run = project.ssdgate(*shlex.split(line)[1:])
        assert run.code == int(code or 0), f"{line}\n{run.stdout}{run.stderr}"
        printed = ["...", *map(str.rstrip, run.stdout.splitlines())]
        assert [each for each in output.splitlines() if each not in printed] == [], run.stdout


@pytest.mark.parametrize("page", PAGES, ids=short)
def test_links_lead_somewhere(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_index_has_every_page():
    index = ROOT / "docs/README.md"
    pages = {
        page for page in PAGES if page.is_relative_to(index.parent) and "example-plugin" not in page.parts
    }
    assert pages - {index, *(path for path, _ in links(index))} == set()


def test_the_generated_pages_are_current_and_explain_everything():
    for path, text in reference.texts().items():
        assert [line for line in text.splitlines() if reference.UNDOCUMENTED in line] == []
        assert path.read_text() == text, "run `python -m ci.reference`"


def test_the_api_page_has_no_private_name():
    text = (reference.FOLDER / "api.md").read_text()
    assert re.findall(r"^ *- `(_\w*|resolve|judged_seconds)\b", text, re.MULTILINE) == []
    assert "`pace_doubt" in text


def test_the_guide_to_extending_shows_every_file_of_the_example_as_it_is():
    guide, example = (ROOT / "docs/guides/extending.md").read_text(), ROOT / "docs/example-plugin"
    shown = re.findall(r"This is \[`(.*?)`\].*?```\w+\n(.*?)```", guide, re.DOTALL)
    files = [example / "pyproject.toml", *example.glob("*/*.py")]
    assert dict(shown) == {str(path.relative_to(example)): path.read_text() for path in files}


def strings_of_the_product():
    """An f-string is one string, with {} for each value."""
    for folder in ("ssdgate", "plugins", "fixtures", "suites"):
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.JoinedStr):
                    yield "".join(
                        part.value if isinstance(part, ast.Constant) else "{}" for part in node.values
                    )
                elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                    yield node.value


def test_the_product_has_each_message_that_troubleshooting_quotes():
    quoted = re.findall(
        r"^\| `([^`]+)` \|", (ROOT / "docs/guides/troubleshooting.md").read_text(), re.MULTILINE
    )
    strings = "\n".join(strings_of_the_product())
    patterns = {message: ".+".join(map(re.escape, message.split("..."))) for message in quoted}
    assert len(quoted) > 30
    assert [message for message, pattern in patterns.items() if not re.search(pattern, strings)] == []


@pytest.mark.parametrize("plan", ["smoke", "nightly", "release", "qualification"])
def test_the_readme_has_the_estimate_of_the_dry_run(project, plan):
    row = rf"^\| `{plan}`[^|]*\| ([\d.]+) (min|h) \| ([^|]+) \|"
    amount, unit, written = re.search(row, (ROOT / "README.md").read_text(), re.MULTILINE).groups()
    run = project.ssdgate("run", plan, "--drive=sim:steady", "--dry-run")
    total, hours, minutes = re.search(r"(\S+ \S+) +(\d+):(\d+):\d+  in all", run.stdout).groups()
    assert total == written
    estimate = timedelta(hours=int(hours), minutes=int(minutes)) / timedelta(
        minutes=1 if unit == "min" else 60
    )
    assert estimate == pytest.approx(float(amount), rel=0.05)
