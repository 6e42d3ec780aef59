"""The suite as a whole: its verdicts, its report, and a baseline."""

import importlib
import json
from collections import Counter
from pathlib import Path

import pytest

from ssdgate import suite
from ssdgate.extend import RunRecord
from ssdgate.suites.conformance.rules import RULES
from ssdgate.suites.conformance.section import rules_table
from ssdgate.testing import run_suite
from tests.support import SMALL

for file in suite.test_files("conformance"):
    importlib.import_module(suite.module_of("conformance", file))

COUNTS = {"ID": 16, "LG": 15, "TL": 3, "PE": 2, "FT": 13, "TP": 10, "IO": 19, "FM": 5, "PI": 5, "NS": 6}
COUNTS |= {"ST": 6, "SN": 6, "FW": 2, "AT": 40}
ADVISED = "conformance::test_ns2_impossible_namespace_is_refused"
SPOILT = f"{SMALL},spoil=admin=0x0d/gives=0x11b/status=2"


def test_every_rule_is_there():
    assert set(RULES) == {f"{group}-{n + 1}" for group, count in COUNTS.items() for n in range(count)}
    assert max(Counter(rule.name for rule in RULES.values()).values()) == 1


def test_each_part_of_each_rule_has_a_test_in_which_it_fails():
    files = Path(__file__).parent.glob("test_*_rules.py")
    modules = [importlib.import_module(f"tests.conformance.{file.stem}") for file in files]
    for table, kind in (("BINDING", "binding"), ("ADVISORY", "advisory")):
        tried = {rule for module in modules for rule in getattr(module, table, ())}
        assert tried == {rule.id for rule in RULES.values() if getattr(rule, kind)}


def test_the_simulator_keeps_every_rule(interface):
    result = run_suite(
        "conformance", drive=f"{SMALL},interface={interface}", settings=["conformance.strict=true"]
    )
    assert result.verdict == "pass", {name: it.reason for name, it in result.tests.items() if it.reason}
    kept = {check.requirement for test in result.tests.values() for check in test.checks if check.passed}
    assert kept - {None} == {name for name in RULES if name.startswith("AT") == (interface == "sata")}


@pytest.mark.parametrize("odd", ["quirk=all", "interface=sata,quirk=all", "quirk=metadata"])
def test_a_sound_but_awkward_drive_does_not_fail(odd):
    result = run_suite("conformance", drive=f"{SMALL},{odd}")
    assert result.verdict == "pass", {name: it.reason for name, it in result.tests.items() if it.reason}


def test_a_broken_advisory_rule_warns_and_fails_only_under_strict(project):
    run = project.gate(ADVISED, drive=SPOILT)
    run.assert_verdict("pass")
    (check,) = (each for each in run.test(ADVISED.partition("::")[2])["checks"] if each["requirement"])
    assert (check["requirement"], check["passed"], check["advisory"]) == ("NS-2", False, True)
    assert "Warning: conformance.impossible_namespace_is_refused [NS-2]: Sent: create" in run.stdout
    assert '<span class="state warning">' in (run.folder / "report.html").read_text()
    assert not list(run.folder.rglob("telemetry*"))
    project.gate(ADVISED, "--set", "conformance.strict=true", drive=SPOILT, out="strict").assert_verdict(
        "fail"
    )


def test_only_a_newly_broken_rule_is_a_regression(project):
    project.gate(ADVISED, out="kept")
    broken = project.gate(ADVISED, "--baseline", "kept", drive=SPOILT, out="broken")
    assert broken.code == 1 and "a newly broken rule" in broken.record["reason"]
    assert project.ssdgate("compare", "--baseline", "kept", "broken").code == 1
    project.gate(ADVISED, drive=SPOILT, out="known")
    project.gate(ADVISED, "--baseline", "known", drive=SPOILT, out="again").assert_verdict("pass")


def test_it_is_in_no_plan_unless_it_is_included(project):
    assert "conformance::" not in project.gate("release", "--dry-run").stdout
    assert ADVISED in project.gate("release", "--dry-run", "--set", "plan.include=conformance").stdout


def test_a_lot_has_rules_by_drives_and_shows_a_shared_identifier(project):
    run = project.gate(ADVISED, "--drive", SPOILT)
    fields = json.loads(json.dumps(run.record))
    html = rules_table(RunRecord.model_validate(fields))
    assert html.count("<tr>") == 2 and "state warning" in html and "state pass" in html
    assert "the same NGUID" not in html
    fields["drives"][1]["identify"] = fields["drives"][0]["identify"]
    assert "the same NGUID" in rules_table(RunRecord.model_validate(fields))


@pytest.mark.parametrize(
    "spoil", ["status=2", "admin=6", "admin=six/skip", "admin=6/stauts=2", "admin=6/set=1"]
)
def test_a_wrong_spoil_is_refused(project, spoil):
    project.gate("conformance", drive=f"{SMALL},spoil={spoil}").assert_refused("spoil")
