"""Real drives' output against the model-labelled answers."""

import csv

import pytest

from tests.support import SAMPLES, sample

FAILING = {
    "hitachi-hds721050dle630-usb-hdd-failing.json",
    "samsung-970-evo-500gb-media-errors.json",
    "samsung-pm1725b-mzwll3t2hajq-failing.json",
    "seagate-st3000dm001-hdd-bad-sectors-passed.json",
}


def expected():
    with sample("smartctl-expected.tsv").open() as file:
        return {row.pop("file"): row for row in csv.DictReader(file, delimiter="\t")}


def test_every_sample_has_an_answer():
    assert sorted(expected()) == sorted(path.name for path in sample("smartctl").glob("*.json"))
    assert len(expected()) >= 53


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.glob("smartctl/*.json")))
def test_smartctl(judge, name):
    answers = expected()[name]
    code, said = judge(sample(f"smartctl/{name}"))
    if "error" in answers.values():
        assert code == 2
        assert "no SMART data" in said
    else:
        assert code == (name in FAILING)
        assert {field: said[field] for field in answers} == {
            field: None if answer in ("none", "any") else int(answer) for field, answer in answers.items()
        }


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("smartctl/crucial-mx500-ct500mx500ssd1.json", "temperature_c", 31),
        ("smartctl/micron-c400-mtfddak128mam.json", "temperature_c", None),
        ("smartctl/seagate-st3000dm001-hdd-bad-sectors-passed.json", "pending_sectors", 1640),
        ("smartctl/skhynix-pc300-errorlog-unreadable.json", "error_log_entries", 218_352),
        ("nvme-cli/smart-log-v1-autoval.json", "host_written_bytes", 47_217_872 * 512_000),
        ("nvme-cli/smart-log-v1-autoval.json", "critical_warnings", []),
        ("nvme-cli/ocp-smart-add-log.json", "media_written_bytes", 39_074_645_999_616),
    ],
)
def test_other_fields(judge, name, field, value):
    assert judge(sample(name))[1][field] == value
