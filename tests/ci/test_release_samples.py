"""The samples of a release are whole, and the pinned surface notices each kind of break."""

import json
import shutil
from pathlib import Path

import pytest

import ssdgate
from ci import release_samples, surface
from ssdgate.protocol.ata.security import PASSWORD
from ssdgate.suites.powerloss.journal import read_journal

FIRST = release_samples.RELEASED / "0.1"
# What is replaced throughout the source, and the start of a promise that must then be broken.
BREAKS = [
    ("def test_one_block(", "def test_single_block(", "test trim::test_one_block"),
    ('"integrity.after_flush"', '"integrity.flushed"', "check integrity::test_flush_and_reset"),
    ("queue_depth: int = 32", "queue_depth: int = 16", "default RandomRead queue_depth"),
    ("power_switch(serial: str)", "power_switch(serial: str, slot: str)", "hook-parameters"),
    ("bad_request", "invalid_request", "name Drive.logs.errors.ITEM.bad_request"),
    ('"not_judged":', '"unjudged":', "json analyze .not_judged"),
    ('"verdict"),\n    *("suite", "test",', '"verdict"),\n    *("test", "suite",', "csv 8 suite"),
    ("min_iops = 5000", "min_iops = 4000", "limit datacenter consistency.min_iops"),
    ('"SIM" +', '"SIMU" +', "serial sim:steady"),
]


@pytest.mark.sweep
def test_each_kind_of_break_is_noticed(tmp_path, monkeypatch):
    package = shutil.copytree(Path(ssdgate.__file__).parent, tmp_path / "changed/ssdgate")
    for part in ("plugins", "fixtures", "suites"):
        shutil.copytree(surface.CHECKOUT / part, package / part, dirs_exist_ok=True)
    for path in (*package.rglob("*.py"), *package.rglob("*.toml")):
        for old, new, _ in BREAKS:
            path.write_text(path.read_text().replace(old, new))
    # With the changed hook, as its only caller must.
    for path in package.glob("plugins/*.py"):
        path.write_text(path.read_text().replace("switch(serial=serial)", 'switch(serial=serial, slot="")'))
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    (tmp_path / "runs").mkdir()
    broken = surface.broken((FIRST / "pinned.txt").read_text().splitlines(), surface.lines(tmp_path / "runs"))
    assert [start for *_, start in BREAKS if not any(line.startswith(start) for line in broken)] == []


def test_the_power_loss_journal_is_read():
    (path,) = FIRST.glob("failed/*/*/journal.jsonl")
    model = read_journal(path)
    assert {len(model.may_hold(lba)) for lbas in model.written() for lba in lbas} == {1}


def test_recover_still_knows_the_journalled_password():
    (path,) = FIRST.glob("failed/*/ata-password.json")
    assert json.loads(path.read_text())["password"] == PASSWORD


def test_the_newest_samples_use_every_table_name_fixture_and_marker():
    newest = release_samples.newest()
    tables = json.loads((newest / "passed/result.json").read_text())["policy"].keys() - {"name", "format"}
    assert [table for table in tables if f"[{table}" not in (newest / "policy.toml").read_text()] == []
    plan = (newest / "user_plan.py").read_text()
    uses = {"name": "    {},\n", "fixture": "{}: ", "marker": "mark.{}("}
    items = (
        line.partition("(")[0].split(" ", 1) for line in (newest / "surface.txt").read_text().splitlines()
    )
    wanted = [uses[kind].format(name) for kind, name in items if kind in uses and "." not in name]
    assert [each for each in wanted if each not in plan] == []


def test_samples_are_not_overwritten_unasked(monkeypatch):
    monkeypatch.setattr("sys.argv", ["release_samples"])
    monkeypatch.setattr(release_samples.metadata, "version", lambda _: f"{FIRST.name}.0")
    with pytest.raises(SystemExit, match="--overwrite"):
        release_samples.main()
