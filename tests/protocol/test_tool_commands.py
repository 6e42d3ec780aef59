"""Our commands against what the real tools sent. `python -m ci.record_tool_commands` records those."""

import json
from pathlib import Path

import pytest

from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import logs as ata_logs
from ssdgate.protocol.ata import security as ata_security
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import identify as nvme_identify
from ssdgate.protocol.nvme import logs as nvme_logs
from ssdgate.protocol.nvme import ocp
from ssdgate.protocol.nvme.commands import Log
from tests.support import little, page

SENT = json.loads(Path(__file__).with_name("tool_commands.json").read_text())
LBA = 0x5_0000_0007
NAMESPACE = nvme_identify.namespace(page(4096, {0: little(262_144, 8), 130: b"\x09"}))

NVME = {
    "sanitize block": nvme.sanitize(nvme.Sanitize.BLOCK),
    "sanitize overwrite": nvme.sanitize(nvme.Sanitize.OVERWRITE),
    "sanitize crypto": nvme.sanitize(nvme.Sanitize.CRYPTO),
    "short self-test": nvme.self_test(1, extended=False),
    "extended self-test": nvme.self_test(1, extended=True),
    "sanitize log": nvme.get_log(Log.SANITIZE, nvme_logs.SANITIZE_LENGTH),
    "self-test log": nvme.get_log(Log.SELF_TEST, nvme_logs.SELF_TEST_LENGTH),
    "telemetry header": nvme.get_log(Log.TELEMETRY, 512, specific=1),
    "telemetry data": nvme.get_log(Log.TELEMETRY, 4096, offset=2**32 + 512),
    "error log": nvme.get_log(Log.ERROR, nvme_logs.ERROR_ENTRY_LENGTH),
    "firmware slot log": nvme.get_log(Log.FIRMWARE_SLOTS, 512),
    "OCP log": nvme.get_log(Log.OCP_SMART, ocp.LENGTH),
    "format user data": nvme.format_nvm(1, NAMESPACE, nvme.SecureErase.USER_DATA),
    "format crypto": nvme.format_nvm(1, NAMESPACE, nvme.SecureErase.CRYPTO),
    "get write cache": nvme.get_write_cache(),
    "write cache off": nvme.set_write_cache(False),
    "write cache on": nvme.set_write_cache(True),
    "write zeroes": nvme.write_zeroes(1, LBA, 8),
    "write zeroes, deallocate": nvme.write_zeroes(1, LBA, 8, deallocate=True),
    "write FUA": nvme.write(1, LBA, bytes(4096), 512, fua=True),
    "read FUA": nvme.read(1, LBA, 8, 512, fua=True),
    "trim": nvme.deallocate(1, [(0, 8), (16, 8)]),
}
# These belong to the controller, so we name no namespace. The tool's generic subcommands fill one in.
NO_NAMESPACE = ("get write cache", "write cache off", "write cache on", "telemetry data")
HDPARM = {
    "set password": ata_security.set_password(),
    "erase prepare": ata_security.erase_prepare(),
    "erase": ata_security.erase_unit(enhanced=False),
    "enhanced erase": ata_security.erase_unit(enhanced=True),
    "unlock": ata_security.unlock(),
    "disable password": ata_security.disable_password(),
    "write cache off": ata.set_write_cache(False),
    "write cache on": ata.set_write_cache(True),
    "trim": ata.trim([(7, 8), (65536, 65535)]),
}
SMARTCTL = {
    "short self-test": ata.self_test(extended=False),
    "extended self-test": ata.self_test(extended=True),
    "SMART data": ata.smart_data(),
    "SMART error log": ata.smart_log(ata_logs.SUMMARY_ERROR_LOG),
}


def test_every_recorded_command_is_compared():
    assert (SENT["nvme"].keys(), SENT["ata"].keys()) == (NVME.keys(), HDPARM.keys() | SMARTCTL.keys())


@pytest.mark.parametrize("name", NVME)
def test_as_nvme_cli_sends_it(name):
    ours, theirs = NVME[name], SENT["nvme"][name]
    assert (ours.admin, ours.opcode) == (theirs["admin"], theirs["opcode"])
    assert " ".join(f"{word:08x}" for word in ours.words.values()) == theirs["cdw10_to_15"]
    assert ours.nsid == (0 if name in NO_NAMESPACE else theirs["nsid"])


@pytest.mark.parametrize("name", HDPARM)
def test_as_hdparm_sends_it(name):
    ours, theirs = HDPARM[name], SENT["ata"][name]
    assert ours.cdb.hex(" ") == theirs["cdb"]
    payload = bytes.fromhex(theirs["payload_before_zeroes"])
    assert ours.payload == payload.ljust(theirs["payload_length"], b"\0")


@pytest.mark.parametrize("name", SMARTCTL)
def test_as_smartctl_sends_it(name):
    ours, theirs = SMARTCTL[name], bytearray.fromhex(SENT["ata"][name]["cdb"])
    # Where the tools differ we follow hdparm: it sets the LBA bit, and without data asks for the registers.
    theirs[13] |= 0x40
    if not ours.read_length:
        theirs[2] = 0x20
    assert ours.cdb.hex(" ") == theirs.hex(" ")


@pytest.mark.parametrize(
    ("action", "cdb"),
    [
        ("BLOCK", "85 07 20 00 12 00 00 42 72 00 45 00 6b 40 b4 00"),
        ("CRYPTO", "85 07 20 00 11 00 00 43 70 00 79 00 72 40 b4 00"),
        ("OVERWRITE", "85 07 20 00 14 00 01 00 00 57 00 4f 00 40 b4 00"),
        (None, "85 07 20 00 00 00 00 00 00 00 00 00 00 40 b4 00"),
    ],
)
def test_ata_sanitize_which_no_tool_confirmed(action, cdb):
    """Derived from hdparm's source: hdparm sends none of these to a drive that lacks Sanitize."""
    ours = ata_security.sanitize(ata_security.Sanitize[action]) if action else ata_security.sanitize_status()
    assert (ours.cdb.hex(" "), ours.payload) == (cdb, b"")
