"""Whatever a drive calls itself stays text, wherever a run shows it."""

import csv
import json
import re
import shlex
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from ssdgate.errors import BenchError
from ssdgate.interfaces import sata_erase
from tests.support import SMALL

SERIALS = ["../../<i>\nFORGED\x1b[2J", "-x/..;$(a)`b`|'\"\a"]
MODEL, FIRMWARE = "=1+1,</script><img src=x>[a](b)\nFORGED\x1b", "-<b>\r/.."
HOSTILE = f"""
from dataclasses import replace

from ssdgate.backends.sim import profiles, spec
from ssdgate.backends.sim.ata import pages as ata_pages, smartctl
from ssdgate.backends.sim.nvme import pages as nvme_pages

spec.Spec.serial = property(lambda self: {SERIALS!r}[self.seed])
ata_pages.MODEL = nvme_pages.MODEL = smartctl.MODEL = {MODEL!r}
profiles.PROFILES["steady"] = replace(profiles.PROFILES["steady"], revision={FIRMWARE!r})
"""
TEST = """
from ssdgate import RandomWrite

def test_fails(drive, gate):
    drive.write(0, bytes(512))
    drive.note(f"{drive.identity.model} {drive.identity.serial}")
    gate.at_most("stalls.max_latency", drive.run(RandomWrite("4 KiB", duration="2 s")).max_latency)
"""
DRIVES = [SMALL, f"{SMALL},interface=sata,seed=1"]
CONTROLS = re.compile("[\0-\t\v-\x1f\x7f]")


class Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data if self.lasttag != "script" else ""


@pytest.mark.parametrize("count", [1, 2], ids=["alone", "lot"])
def test_names_stay_text(project, count):
    project.write("conftest.py", HOSTILE)
    project.write("test_it.py", TEST)
    others = [f"--drive={drive}" for drive in DRIVES[1:count]]
    run = project.gate("test_it.py", *others, "--set=stalls.max_latency=1us")
    run.assert_verdict("fail")
    named = [(drive["serial"], drive["model"], drive["firmware"]) for drive in run.record["drives"]]
    assert named == [(serial, MODEL, FIRMWARE) for serial in SERIALS[:count]]

    terminal = run.stdout + run.stderr
    assert "<img src=x>" in terminal
    assert not CONTROLS.search(terminal)
    assert not re.search(r"^\s*FORGED", terminal, re.MULTILINE)

    page = Page((run.folder / "report.html").read_text())
    assert not {"img", "i"} & set(page.tags)
    assert "</script><img src=x>" in page.text
    assert not CONTROLS.search(page.text)

    assert [suite.get("name") for suite in run.junit] == [
        serial.encode("unicode_escape").decode() for serial in SERIALS[:count]
    ]

    with (run.folder / "results.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    texts = [row[column] for row in rows for column in ("drive", "model", "firmware", "reason", "detail")]
    assert not [text for text in texts if text.startswith(("=", "-")) or not text.isprintable()]

    summary = (run.folder / "summary.md").read_text()
    spans = [span for block in MarkdownIt().enable("table").parse(summary) for span in block.children or ()]
    assert {span.type for span in spans if re.search("[<$]|FORGED", span.content)} == {"code_inline"}
    assert not CONTROLS.search(summary)

    assert {path.name for path in project.folder.iterdir()} == {"conftest.py", "test_it.py", "out"}
    assert all(re.fullmatch(r"\w[\w.-]*", path.name) for path in run.folder.rglob("*"))

    for test, drive in zip(run.record["tests"], DRIVES, strict=False):
        assert f"--drive={drive}" in shlex.split(test["repeat"])
        log = (run.folder / test["evidence"] / "commands.jsonl").read_text()
        lines = [test["repeat"], *(json.loads(line)["replay"] for line in log.splitlines())]
        assert not [line for line in lines if "FORGED" in line or "$(" in line]


@pytest.mark.parametrize("serial", ["a;$(b) 'c", "-x"])
def test_the_line_that_recovers_a_drive_can_be_pasted(new_rig, serial):
    rig = new_rig(f"{SMALL},interface=sata")
    security = replace(sata_erase._security(rig.channel), locked=True)
    rig.backend.address = replace(rig.backend.address, serial=serial)
    with pytest.raises(BenchError) as raised:
        sata_erase.require_unlocked(rig.channel, security)
    assert shlex.split(str(raised.value).split("`")[1])[2:] in (["--drive", "a;$(b) 'c"], ["--drive=-x"])
