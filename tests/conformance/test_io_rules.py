import pytest

import ssdgate.suites.conformance.test_nvme_formats
import ssdgate.suites.conformance.test_nvme_io  # noqa: F401
from ssdgate.backends.sim import backend, device
from ssdgate.backends.sim.lba_format import LbaFormat
from ssdgate.protocol.commands import host_error
from ssdgate.suites.conformance.protection import crc
from tests.conformance.trying import assert_broken, own_checks, run_rule

NO_CACHE, NO_CRYPTO, NO_VERIFY = (f"admin=6/cdw10=1/flip={it}" for it in ("525:1", "524:4", "520:0x80"))
BINDING = {
    "IO-1": "io=0x70/status=2",
    "IO-2": "admin=8/result=1",
    "IO-3": "io=4/gives=0x80/status=0",
    "IO-4": "io=1/cdw11=0xffffffff/status=0",
    "IO-5": "io=1/cdw12=0xc0000007/skip",
    "IO-6": "io=0/nth=2/status=6",
    "IO-7": "io=5/nth=3/status=0",
    "IO-8": "io=0x0c/status=0x281",
    "IO-9": "io=0x0c/nth=1/status=2",
    "IO-10": "io=4/skip",
    "IO-12": "io=2/nth=2/status=0x281",
    "IO-13": "io=8/cdw12=0x2000000:0x2000000/skip",
    "IO-14": "io=8/status=2",
    "IO-16": "io=9/cdw10=255/status=2",
    "IO-17": "io=2/nth=3/status=0x287",
    "IO-18": "io=0x19/nth=1/skip",
    "IO-19": "io=0x19/nth=3/status=0",
    "FM-1": "admin=0x80/cdw10=5/skip",
    "FM-2": "admin=0x80/gives=0x10a/status=0",
    "FM-3": "admin=0x80/gives=2/status=0",
    "FM-4": "admin=0x80/gives=0x0b/status=2",
    "FM-5": "admin=0x80/gives=0x10a/status=2",
    "PI-1": "io=1/nth=3/skip",
    "PI-2": "io=2/gives=0x282/status=0",
    "PI-3": "io=2/gives=0x284/status=0x283",
    "PI-4": "io=2/gives=0x181/status=0",
    "PI-5": "io=2/cdw12=0x10000000/status=0x282",
}
ADVISORY = {
    "IO-3": "io=8/gives=0x80/status=2",
    "IO-4": "io=0x0c/gives=0x80/status=2",
    "IO-6": f"{NO_CACHE}+io=0/status=1",
    "IO-9": NO_VERIFY,
    "IO-10": "io=2/gives=0/flip=0:1",
    "IO-11": "io=5/gives=0x281/status=0x285",
    "IO-14": "admin=6/cdw10=1/set=80:0x10300:4+io=8/skip",
    "IO-15": "io=9/status=0",
    "IO-17": "io=9/skip",
    "IO-18": "io=0x19/gives=0x80/status=2",
    "FM-1": "admin=0x80/cdw10=3/skip/status=0x10a",
    "FM-3": NO_CRYPTO,
    "FM-5": "admin=6/cdw10=0/set=28:0+admin=0x80/gives=0x10a/status=0",
    "PI-4": "io=2/gives=0x181/status=0x284",
}


def assert_kept(test):
    assert test.outcome == "pass" and all(check.passed for check in own_checks(test)), test.reason


def start_in(monkeypatch, lba_format):
    monkeypatch.setattr(device, "LbaFormat", lambda _: lba_format)


@pytest.mark.parametrize("rule", BINDING)
def test_a_binding_rule_fails(rule):
    assert_broken(rule, BINDING[rule], advisory=False)


@pytest.mark.parametrize("rule", ADVISORY)
def test_an_advisory_rule_warns(rule):
    assert_broken(rule, ADVISORY[rule], advisory=True)


def test_the_guard_is_the_published_crc():
    assert crc(b"123456789") == 0xD0DB


@pytest.mark.parametrize("rule", ["IO-3", "IO-7", "IO-11", "IO-13", "IO-18", "FM-3"])
def test_a_rule_holds_in_large_protected_blocks(monkeypatch, rule):
    start_in(monkeypatch, LbaFormat(6, protection=1))
    assert_kept(run_rule(rule))


@pytest.mark.parametrize(
    "offered", ["27:1", "28:0x0f", "136:0:2/set=148:0:2", "28:0x0f/set=136:0:2/set=148:0:2"]
)
def test_protection_is_tried_wherever_the_drive_keeps_it(offered):
    """Within the data, first in the metadata, in 16 bytes, and first in 16 bytes."""
    assert_kept(run_rule("PI-2", f"spoil=admin=6/cdw10=0/set={offered}"))


@pytest.mark.parametrize(
    ("rule", "note"), [("FM-1", "the data in LBA format 2"), ("PI-2", "apart from the data")]
)
def test_a_host_that_refuses_metadata_buffers_fails_nothing(monkeypatch, rule, note):
    send = backend.SimBackend.send
    monkeypatch.setattr(
        backend.SimBackend, "send", lambda it, sent, s: host_error(22) if sent.metadata else send(it, sent, s)
    )
    assert_kept(test := run_rule(rule))
    assert any(note in each for each in test.notes)


@pytest.mark.parametrize("rule", ["FM-1", "PI-2"])
def test_over_fabrics_no_metadata_buffer_is_sent(monkeypatch, rule):
    send, buffers = backend.SimBackend.send, set()
    monkeypatch.setattr(
        backend.SimBackend, "send", lambda it, sent, s: buffers.add(sent.metadata) or send(it, sent, s)
    )
    assert_kept(test := run_rule(rule, "spoil=admin=6/cdw10=1/set=1792:4"))
    assert buffers == {b""} and any("fabrics" in each for each in test.notes)


def test_a_block_above_the_page_size_is_left_out():
    assert_kept(test := run_rule("FM-1", "spoil=admin=6/cdw10=0/set=154:13+admin=0x80/cdw10=6/status=6"))
    assert any("8192" in each for each in test.notes)


def test_the_refusal_of_a_locked_drive_is_no_pass():
    assert run_rule("FM-2", "quirk=frozen+no-switch").outcome == "inconclusive"
    assert_kept(run_rule("FM-2", "quirk=frozen"))


def test_wrong_protection_is_wiped_where_no_format_follows(monkeypatch):
    start_in(monkeypatch, LbaFormat(2, protection=1))
    closed, close = [], backend.SimBackend.close
    monkeypatch.setattr(backend.SimBackend, "close", lambda it: closed.append(it._device) or close(it))
    assert_kept(run_rule("PI-2", "spoil=admin=6/cdw10=0/set=28:0x11"))
    ((sector, metadata),) = closed[0].media.metadata.items()
    assert int.from_bytes(metadata[:2], "big") == crc(closed[0].read(sector, 1))
