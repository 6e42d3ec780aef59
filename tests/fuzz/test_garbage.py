"""A drive that returns garbage for a page is a finding: no traceback, no hang and no pass."""

import inspect
from contextlib import closing

import pytest

from ssdgate.access.open import open_channel
from ssdgate.drive.drive import Drive
from ssdgate.errors import BenchError, DriveFailure
from ssdgate.interfaces.open import open_interface
from ssdgate.protocol.commands import MalformedPage
from ssdgate.suites.ocp import probes
from tests.fuzz import spoiling
from tests.fuzz.spoiling import GARBAGE, spoil

SMALL = "sim:steady,capacity=64MB"

ONLY_AT_OPENING = ["identify command set limits"]
PAGES = {
    "nvme": [
        *(f"identify {page}" for page in ("namespace", "active namespaces", "uuid list")),
        *(f"read {log} log" for log in ("smart", "error", "firmware slots", "self test", "telemetry")),
        *("read sanitize log", "read ocp smart log", "identify controller"),
    ],
    "sata": [
        "read SMART data",
        "read log 3 page 0",
        "read log 4 page 0",
        "read log 4 page 7",
        "smartctl",
        "identify",
    ],
}
"""The drive's own identity comes last: garbage there ends the run."""
CASES = [
    (interface, page, when)
    for interface in PAGES
    for page in PAGES[interface]
    for when in ("opening", "later")
]
CASES += [("nvme", page, "opening") for page in ONLY_AT_OPENING]


def read_every_page(drive: Drive) -> None:
    drive.identify()
    drive.health()
    drive.logs.poll()
    if drive.supports("nvme"):
        drive.logs.firmware_slots()
        probes.lists_uuid(drive)
        drive.logs.telemetry(3)
        drive.erase("sanitize-block")


def test_the_pages_are_sound_until_they_are_spoilt(interface):
    channel = open_channel(f"{SMALL},interface={interface}")
    with closing(channel.backend):
        read_every_page(Drive(channel, open_interface(channel), "seed"))


@pytest.mark.parametrize("garbage", GARBAGE)
@pytest.mark.parametrize(("interface", "page", "when"), CASES)
def test_each_page(monkeypatch, interface, page, when, garbage):
    channel = open_channel(f"{SMALL},interface={interface}")
    with closing(channel.backend):
        opened = open_interface(channel) if when == "later" else None
        spoil(monkeypatch, page, garbage)
        if (page, when) == ("read ocp smart log", "opening") and garbage in ("random", "ones"):
            # C0h is vendor-specific: without the OCP identifier it may hold anything.
            assert "ocp" not in open_interface(channel).capabilities
            return
        with pytest.raises(BenchError if page == "smartctl" else (DriveFailure, MalformedPage)):
            read_every_page(Drive(channel, opened or open_interface(channel), "seed"))


TESTS = """
import pytest

from ssdgate.suites.ocp import probes
from spoiling import spoil

@pytest.mark.parametrize("page", {pages})
def test_page(drive, monkeypatch, page):
    spoil(monkeypatch, page, "{garbage}")
{body}
"""
SLOW = pytest.mark.sweep


@pytest.mark.parametrize(
    ("interface", "garbage"),
    [
        pytest.param(interface, garbage, marks=[] if (interface, garbage) == ("nvme", "random") else SLOW)
        for interface in PAGES
        for garbage in GARBAGE
    ],
)
def test_a_run_records_garbage_in_mid_test(project, interface, garbage):
    body = inspect.getsource(read_every_page).partition("\n")[2]
    project.write("spoiling.py", inspect.getsource(spoiling))
    project.write("test_pages.py", TESTS.format(pages=PAGES[interface], garbage=garbage, body=body))
    run = project.gate("test_pages.py", drive=f"{SMALL},interface={interface}")
    run.assert_verdict("fail")
    assert run.outcomes == ["inconclusive" if page == "smartctl" else "fail" for page in PAGES[interface]]
    assert not [test["reason"] for test in run.record["tests"] if "Error" in test["reason"]]


@pytest.mark.parametrize(
    ("interface", "page", "garbage"),
    [
        ("sata", "read SMART data", "ones"),
        *(
            pytest.param(interface, page, garbage, marks=SLOW)
            for interface, page in [
                *(("nvme", page) for page in ("identify controller", "identify namespace", "read smart log")),
                *(("nvme", *ONLY_AT_OPENING), ("sata", "identify"), ("sata", "smartctl")),
            ]
            for garbage in ("random", "ones", "short")
        ),
    ],
)
def test_a_run_records_garbage_from_the_start(project, interface, page, garbage):
    start = f"import pytest\nspoil(pytest.MonkeyPatch(), {page!r}, {garbage!r})\n"
    project.write("spoiling.py", inspect.getsource(spoiling) + start)
    run = project.gate("trim", "--", "-p", "spoiling", drive=f"{SMALL},interface={interface}")
    if page == "smartctl":  # the tool's answer, not the drive's
        run.assert_refused("smartctl")
        return
    run.assert_verdict("inconclusive" if page == "read smart log" else "fail")
    assert "pass" not in run.outcomes
    assert (run.folder / "report.html").is_file()
