"""The published JSON Schemas agree with the code that writes records and reads policies."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from ci import schemas
from ssdgate.errors import Refused
from ssdgate.policy.load import load
from ssdgate.toml import loads
from tests.support import SMALL

ROOT = Path(__file__).parents[2]
RECORDS = sorted(ROOT.glob("tests/released/*/*/result.json"))
POLICIES = sorted([*ROOT.glob("ssdgate/policy/*.toml"), *ROOT.glob("tests/released/*/policy.toml")])


def faults(name, document):
    schema = json.loads((schemas.FOLDER / f"{name}.json").read_text())
    return [
        f"{each.json_path}: {each.message}" for each in Draft202012Validator(schema).iter_errors(document)
    ]


def short(path):
    return "/".join(path.parts[-3:])


def test_they_are_current_and_well_formed():
    for path, text in schemas.texts().items():
        assert json.loads(path.read_text()) == json.loads(text), "run `python -m ci.schemas`"
        Draft202012Validator.check_schema(json.loads(text))


@pytest.mark.parametrize("path", RECORDS, ids=short)
def test_a_released_record_is_valid(path):
    assert faults("record", json.loads(path.read_text())) == []


def test_the_record_of_a_lot_is_valid(project):
    project.write("test_it.py", "def test_it(drive, gate): gate.at_most('erase.max_time', drive.erase())")
    run = project.gate("test_it.py", f"--drive={SMALL},interface=sata,seed=2")
    assert run.record["lot"]["spreads"]
    assert faults("record", run.record) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: record.pop("verdict"),
        lambda record: record.update(format=2),
        lambda record: record.update(verdict="pass", finished=False),
        lambda record: record["tests"][0].update(outcome="skipped"),
        lambda record: record["tests"][0]["metrics"].pop("min_iops"),
        lambda record: record["tests"][0]["checks"][0].update(value="3 s"),
    ],
)
def test_a_wrong_record_is_not(damage):
    record = json.loads((ROOT / "tests/released/0.1/passed/result.json").read_text())
    damage(record)
    assert faults("record", record)


@pytest.mark.parametrize("path", POLICIES, ids=short)
def test_a_built_in_or_released_policy_is_valid(path):
    assert faults("policy", loads(path.read_text())) == []


def test_the_policies_of_the_manual_are_valid():
    pages = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
    documents = map(loads, re.findall(r"```toml\n(.*?)```", pages, re.DOTALL))
    # Bench files and attribute tables are TOML too, and so is a plugin's pyproject.toml.
    policies = [each for each in documents if not {"drive", "drives", "hosts", "project"} & each.keys()]
    assert len(policies) >= 6
    assert [fault for policy in policies for fault in faults("policy", policy)] == []


RIGHT = [
    "format = 1",
    'stalls.max_stall = "0,5 s"',
    'consistency.min_iops = "20 000"',
    'stalls.max_stall = "500ms"',
    'stalls.max_stall = " 0.5  S "',
    'stalls.max_stall = "None"',
    "stalls.max_stall = 0",
    'stalls.trim_size = "4g"',
    'stalls.min_trim_rate = "1.5 GB/s"',
    'consistency.min_iops = "5 k IOPS"',
    "consistency.spare = 0.25",
    'consistency.spare = ["0%", 0.1]',
    'plan.require = "trim"',
    'endurance.amount = "2 %"',
    'endurance.rated_tbw = "none"',
    'pts.client.iops.4k_r0.min_iops = "none"',
    'custom.heat = { max = "70 C", off = "none", count = 3 }',
    'waiver = [{ model = "*", test = "trim::*", reason = "bug" }]',
    'requirement = [{ id = "A", check = "*", limit = 5 }]',
]
WRONG = [
    "format = 2",
    'name = "ours"',
    "[consistancy]",
    "stalls = 1",
    'stalls.max_stal = "1 s"',
    "stalls.max_stall = 500",
    'stalls.max_stall = "500"',
    'stalls.max_stall = "4 KiB"',
    'stalls.max_stall = "-1 s"',
    "stalls.max_stall = true",
    'consistency.duration = "none"',
    "consistency.min_consistency = 85",
    "consistency.jobs = 33",
    'consistency.jobs = "2"',
    'plan.require = ["trimm"]',
    'endurance.workload = "mixed"',
    "endurance.amount = 0.02",
    "pts.client.iops.5k_r0.min_iops = 1",
    'pts.client.iops.4k_r0.min_iops = "1 s"',
    'pts.client.latency.4k_r0.min_rate = "1 MB/s"',
    "custom.max_read = 1",
    'custom.boot.max_read = "soon"',
    'waiver = [{ model = "*", reason = "bug" }]',
    'waiver = [{ model = "*", test = "*" }]',
    'requirement = [{ id = "A" }]',
]


@pytest.mark.parametrize("text", RIGHT + WRONG)
def test_the_schema_and_the_loader_agree(tmp_path, text):
    (path := tmp_path / "ours.toml").write_text(f"{text}\n")
    assert bool(faults("policy", loads(text))) == (text in WRONG)
    if text in WRONG:
        with pytest.raises(Refused):
            load(str(path))
    else:
        load(str(path))
