"""Real drives' output against the model-labelled answers."""

import csv
import re
import tarfile
from collections import Counter

import pytest

from ssdgate.health.saved_reports import from_text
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


def test_text(judge):
    with sample("smartctl-text-expected.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) >= 34
    for row in rows:
        got, right = judge(sample(f"smartctl-text/{row['file']}"))[1][row["field"]], row["right"]
        if right == "not 0":
            assert got != 0, row
        elif right[0].isdigit():
            close = {"abs": 1} if row["field"] == "wear_used_percent" else {"rel": 0.01}
            assert got == pytest.approx(int(right.split()[0]), **close), row
        else:
            assert got == (None if right == "null" else right), row


@pytest.mark.sweep
def test_survey():
    """Gives the figures of docs/reference/health.md."""
    counts = Counter()
    with tarfile.open(sample("smartctl-text-survey.tar.xz")) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            text = archive.extractfile(member).read().decode(errors="replace")
            read = (reading := from_text(text)).health
            wear, written, hours = read.wear_used_percent, read.host_written_bytes, read.power_on_hours
            size = re.search(r"(?:User|Total NVM|Size/)\s?Capacity:(.*?)[b\[\n]", text)
            capacity = int(re.sub(r"\D", "", size[1])) if size else 0
            assert (hours or 0) < 15 * 365 * 24, member.name
            assert not capacity or (written or 0) < 50_000 * capacity, member.name
            assert hours is None or (written or 0) < 500e6 * 3600 * (hours + 1), member.name
            assert read.write_amplification is None or 0.3 < read.write_amplification < 200, member.name
            counts.update(["reports", reading.verdict])
            counts["wear"] += wear is not None
            counts["written"] += written is not None
            counts["both"] += None not in (wear, written)
            counts["not whole"] += any(finding.field == "report" for finding in reading.findings)
    print(dict(counts))
    assert counts["pass"] + counts["fail"] == counts["reports"] == 1200
    assert counts["fail"] == 43
    assert counts["both"] >= 1067
