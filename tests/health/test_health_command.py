"""`ssdgate health`: what it reads, its verdict and its refusals."""

import json
import os
import subprocess
import sys
from dataclasses import fields

import pytest

from ssdgate.backends.sim.ata import pages as ata_pages
from ssdgate.cli.main import main
from ssdgate.health.snapshot import Health
from ssdgate.protocol.nvme import ocp
from tests.health.made_up import SMART_LOG, attribute, nvme, sata
from tests.support import SMALL, little, page

TEXT = json.dumps(SMART_LOG, indent=2)


@pytest.mark.parametrize(
    ("report", "code", "failing"),
    [
        (SMART_LOG, 0, []),
        (sata("A", attribute(5, 9, name="Reallocated_Sector_Ct")), 0, []),
        (SMART_LOG | {"critical_warning": {"value": 4}}, 1, ["critical_warnings"]),
        (SMART_LOG | {"critical_warning": "0x10"}, 1, ["critical_warnings"]),
        (nvme(media_errors=7), 1, ["media_errors"]),
        (sata("A", attribute(197, 1, name="Current_Pending_Sector")), 1, ["pending_sectors"]),
        (sata(smart_status={"passed": False}), 1, ["critical_warnings"]),
        ({"smartctl": {}, "temperature": {"current": 30}}, 3, []),
    ],
)
def test_verdict(judge, saved, report, code, failing):
    got, said = judge(saved(report))
    assert (got, said["verdict"]) == (code, {0: "pass", 1: "fail", 3: "inconclusive"}[code])
    assert [finding["field"] for finding in said["findings"] if finding["fails"]] == failing


def test_smart_log(judge, saved):
    _, said = judge(saved(SMART_LOG))
    own = {"format", "verdict", "model", "serial", "firmware", "simulated", "findings"}
    assert set(said) == own | {field.name for field in fields(Health)}
    assert (said["temperature_c"], said["spare_percent"], said["throttle_events"]) == (37, 98, 3)
    assert (said["host_written_bytes"], said["wear_used_percent"]) == (1234567 * 512_000, 3)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        f"[root@bench ~]# nvme smart-log /dev/nvme{{0}} -o json\n{TEXT}\n[root@bench ~]# ",
        TEXT.replace("percent_used", "Percentage Used").replace("avail_spare", "available_spare"),
        TEXT.replace("critical_warning", "critical_warrning"),
        {key: str(value) for key, value in SMART_LOG.items()},
        SMART_LOG | {"data_units_written": "1,234,567 (632.10 GB)", "avail_spare": "98%"},
        SMART_LOG | {"data_units_written": "1.234.567", "temperature": "37°C (310 Kelvin)"},
        SMART_LOG | {"data_units_written": 1234567.0, "temperature": "310 K"},
        {"/dev/nvme0": SMART_LOG},
        [SMART_LOG],
    ],
    ids=lambda _: "",
)
def test_other_spellings_read_the_same(judge, saved, content):
    assert judge(saved(content)) == judge(saved(TEXT))


@pytest.mark.parametrize(
    "content",
    [
        page(512, {0: little(2**64 + 5, 16), 56: little(2, 8), 96: b"\x03", 496: ocp.GUID}),
        {
            "Physical media units written": {"hi": 1, "lo": 5},
            "Uncorrectable read error count": 2,
            "Number of Thermal throttling events": 3,
            "Log page GUID": "0xafd514c97c6f4f9ca4f2bfea2810afc5",
        },
        {
            "physical_media_units_written": str(2**64 + 5),
            "uncorrectable_read_errors": 2,
            "thermal_throttling_events": 3,
        },
    ],
    ids=["raw", "words", "identifiers"],
)
def test_ocp_log(judge, saved, content):
    code, said = judge(saved(content))
    assert (code, said["media_errors"], said["throttle_events"]) == (1, 2, 3)
    assert (said["media_written_bytes"], said["critical_warnings"]) == (2**64 + 5, None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (TEXT[:100], "truncated at line"),
        (TEXT.replace(":", "", 1), "damaged at line 2"),
        (TEXT + TEXT, "more than one report"),
        ([SMART_LOG, SMART_LOG], "more than one report"),
        ('{"a":' * 100_000, "nested too deeply"),
        ("The drive is fine.", "no JSON"),
        ({"fio version": "fio-3.33", "jobs": []}, "not a smartctl report"),
        ({"error": "Permission denied"}, "Permission denied"),
        ({"smartctl": {"messages": [{"string": "Unknown USB bridge"}]}}, "Unknown USB bridge"),
        ({"critical_warning": None, "media_errors": None}, "no SMART data"),
        (SMART_LOG | {"media_errors": "many"}, "media_errors is 'many'"),
        (SMART_LOG | {"data_units_written": "632.10 GB"}, "not a count"),
        (dict.fromkeys(SMART_LOG, 0), "did not answer"),
        ({"physical_media_units_written": 1, "log_page_guid": "0x1234"}, "vendor's own log"),
        (page(512, {0: b"\x01"}), "without the GUID"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_unusable_files_are_refused(judge, saved, content, cause):
    code, said = judge(saved(content))
    assert code == 2
    assert all(words in said for words in ("report.json", cause, "smartctl --json"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name one thing"),
        (["a.json", "--drive", SMALL], "name one thing"),
        (["--drive", SMALL, "--drive", SMALL], "name one thing"),
        (["absent.json"], "cannot read absent.json"),
        ([os.devnull], "use --drive"),
        (["a.json", "--transport", "libnvme"], "no effect"),
        (["--drive", SMALL, "--transport", "nvmecli"], "Did you mean"),
        (["--drive", SMALL, "--attribute-table", "absent.toml"], "absent.toml"),
    ],
)
def test_slips_are_refused(judge, words, cause):
    code, said = judge(*words)
    assert code == 2
    assert cause in said


def test_a_drive_is_read(judge, interface):
    code, said = judge("--drive", f"{SMALL},interface={interface}")
    assert (code, said["simulated"], said["media_errors"], said["firmware"]) == (0, True, 0, "STEADY")


@pytest.mark.parametrize("quirk", ["wear-255", "advisory-temperature", "old-age-threshold"])
def test_a_drive_gets_the_notes_of_a_file(judge, quirk):
    code, said = judge("--drive", f"{SMALL},interface=sata,quirk={quirk}")
    assert (code, said["wear_used_percent"], len(said["findings"])) == (0, 0, 1)


@pytest.mark.parametrize(("status", "code"), [(0x70, 1), (0x10, 0), (0xA0, 0)])
def test_the_latest_self_test_of_a_drive(judge, monkeypatch, status, code):
    monkeypatch.setattr(ata_pages, "_self_test_status", lambda *_: status)
    assert judge("--drive", f"{SMALL},interface=sata")[0] == code


def test_text_from_a_drive_stays_text(saved, capsys):
    assert main(["health", str(saved(sata("[red]A\x1b[2J\nverdict: fail\ud800")))]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == r"[red]A\x1b[2J\nverdict: fail\ud800"
    assert lines[-1] == "verdict: pass"


def test_a_piped_report_needs_no_heavy_library():
    script = (
        "import sys; from ssdgate.cli.main import main; code = main(['health', '/dev/stdin']);"
        "sys.exit(code or sorted({'numpy', 'pydantic'} & set(sys.modules)) or 0)"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], input=json.dumps(sata()), capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
