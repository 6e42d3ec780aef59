"""hdparm and smartctl on the simulated SATA drive: their bytes against ours, and the drive's against them.

hdparm takes an error in fixed format for a success, so these tests look at the drive too.
"""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from ci.guest.host import CHECKOUT
from ssdgate.backends.sim.ata import controller as ata_controller
from ssdgate.backends.sim.ata import smartctl
from ssdgate.backends.sim.firmware import SEGMENT_BYTES
from ssdgate.health.saved_reports import from_text
from ssdgate.health.smartctl import ARGUMENTS
from ssdgate.protocol import firmware
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import security as ata_security
from ssdgate.protocol.ata.security import PASSWORD, Sanitize
from tests.health.made_up import from_smartctl

SURE = ("--yes-i-know-what-i-am-doing", "--please-destroy-my-drive")
DATA = b"\x5a" * 4096


def hdparm(drive, *words):
    done = drive.run("hdparm", *SURE, *words)
    assert done.returncode == 0 and "sense data" not in done.stdout, done.stdout
    return done.stdout


def sent(drive, *ours):
    """The tool's commands with the opcodes of ours, and ours."""
    theirs = [command for command in drive.received if command.cdb[14] in {each.cdb[14] for each in ours}]
    return tuple([(each.cdb.hex(" "), each.payload) for each in commands] for commands in (theirs, ours))


def changed(command, at, byte):
    return replace(command, cdb=command.cdb[:at] + bytes([byte]) + command.cdb[at + 1 :])


def test_hdparm_reads_the_identity(shimmed):
    output = " ".join(hdparm(shimmed, "-I").split())
    expected = (
        *(f"Serial Number: {shimmed.device.spec.serial}", "Firmware Revision: STEADY", "Checksum: correct"),
        *("LBA48 user addressable sectors: 1953125", "* Segmented DOWNLOAD_MICROCODE", "not frozen"),
        *("* CRYPTO_SCRAMBLE_EXT", "* OVERWRITE_EXT", "* BLOCK_ERASE_EXT", "supported: enhanced erase"),
        *("TRIM supported (limit 8 blocks)", "* Deterministic read ZEROs after TRIM", "* Write cache"),
    )
    assert [words for words in expected if words not in output] == []


@pytest.mark.parametrize("enhanced", [False, True])
def test_security_erase(shimmed, enhanced):
    shimmed.device.write(8, DATA)
    hdparm(shimmed, "--security-set-pass", PASSWORD)
    theirs, ours = sent(shimmed, ata_security.set_password())
    assert theirs == ours

    hdparm(shimmed, "--security-erase" + "-enhanced" * enhanced, PASSWORD)
    theirs, ours = sent(shimmed, ata_security.erase_prepare(), ata_security.erase_unit(enhanced=enhanced))
    assert theirs == ours
    assert shimmed.device.read(8, 8) != DATA and not shimmed.device.security.password


def test_hdparm_clears_the_password_that_a_killed_run_has_left(new_shimmed):
    drive = new_shimmed("quirk=locked")
    assert "not\tlocked" not in hdparm(drive, "-I")
    hdparm(drive, "--security-disable", PASSWORD)
    theirs, ours = sent(drive, ata_security.unlock(), ata_security.disable_password())
    assert theirs == ours
    assert "not\tenabled\n\tnot\tlocked" in hdparm(drive, "-I")


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (Sanitize.BLOCK, "--sanitize-block-erase"),
        (Sanitize.CRYPTO, "--sanitize-crypto-scramble"),
        (Sanitize.OVERWRITE, "--sanitize-overwrite-passes 1 --sanitize-overwrite hex:00000000"),
    ],
)
def test_sanitize(shimmed, action, words):
    shimmed.device.write(8, DATA)
    hdparm(shimmed, *words.split())
    command = ata_security.sanitize(action, failure_clears=True)
    # hdparm leaves FAILURE MODE clear.
    theirs, ours = sent(shimmed, changed(command, 6, command.cdb[6] ^ 0x10))
    assert theirs == ours

    shimmed.device.sleep(shimmed.device.sanitize.length_s / 2 + 0.01)
    status = hdparm(shimmed, "--sanitize-status")
    assert "In Process" in status and "(50%)" in status
    theirs, ours = sent(shimmed, ata_security.sanitize_status())
    assert theirs == ours

    shimmed.device.sleep(60)
    assert "Completed Without Error" in hdparm(shimmed, "--sanitize-status")
    assert shimmed.device.read(8, 8) != DATA


def test_trim(shimmed):
    shimmed.device.write(8, DATA * 2)
    hdparm(shimmed, "--trim-sector-ranges", "8:8", "65536:65535")
    theirs, ours = sent(shimmed, ata.trim([(8, 8), (65536, 65535)]))
    assert theirs == ours
    assert shimmed.device.read(8, 16) == bytes(4096) + DATA


@pytest.mark.parametrize(
    ("word", "command"),
    [
        *(("-W0", ata.set_write_cache(False)), ("-W1", ata.set_write_cache(True))),
        *(("-F", ata.flush()), ("-C", ata.check_power_mode())),
    ],
    ids=["cache off", "cache on", "flush", "power mode"],
)
def test_a_command_without_data(shimmed, word, command):
    hdparm(shimmed, word)
    theirs, ours = sent(shimmed, command)
    assert theirs == ours
    assert shimmed.device.write_cache == (word != "-W0")


@pytest.mark.parametrize("sectors", [144, 320])
@pytest.mark.parametrize(
    ("word", "mode"),
    [("--fwdownload", 3), ("--fwdownload-mode3", 3), ("--fwdownload-mode7", 7), ("--fwdownload-modee", 0xE)],
)
def test_firmware_download(shimmed, tmp_path, word, mode, sectors):
    """320 sectors need both count registers in mode 07h, and end with a whole segment in the others."""
    size = 512 * sectors
    image = f'profile = "steady"\nrevision = "1.01"\nsize = {size}\n'.encode().ljust(size, b"\0")
    (tmp_path / "image").write_bytes(image)
    hdparm(shimmed, word, tmp_path / "image")

    step = size if mode == 7 else SEGMENT_BYTES
    parts = [firmware.ata_download(at, image[at : at + step], mode) for at in range(0, size, step)]
    # hdparm does not ask for the registers, and always says that the count register holds the length.
    own_flags = 0x20 | (step >= 256 * 512)  # CK_COND; T_LENGTH 3 in place of 2
    theirs, ours = sent(shimmed, *(changed(part, 2, part.cdb[2] ^ own_flags) for part in parts))
    assert theirs == ours

    if mode == 0xE:  # hdparm cannot activate
        assert shimmed.device.profile.revision == "STEADY"
        assert ata_controller.answer(shimmed.device, firmware.ata_activate()).ok
    assert "Firmware Revision:  1.01" in hdparm(shimmed, "-I")


def used(drive):
    """Gives most counters a value of their own."""
    for lba in range(3):
        drive.device.write(8 * lba, DATA)
    drive.device.read(0, 8)
    drive.device.reset()
    drive.device.sleep(5 * 3600)
    return drive


@pytest.mark.parametrize(
    ("key", "exit_status"),
    [
        ("", 0),
        ("quirk=all", 0),
        ("quirk=statistics-wrap", 0),
        ("fault=reallocated-sectors", 0),
        ("fault=pending-sectors", 0),
        ("fault=media-errors", 0),
        ("fault=crc-errors", 0),
        ("fault=wear-rises", 0),
        ("fault=overheating", 0),
        ("fault=turns-unreliable", 1 << 3),
        ("fault=device-errors", 1 << 6),
        ("fault=device-errors,quirk=extended-error-log", 1 << 6),
    ],
)
def test_smartctl_gives_the_health_that_the_simulator_says_it_would(new_shimmed, key, exit_status):
    drive = used(new_shimmed(key))
    drive.device.unit_attention = False
    done = drive.run("smartctl", *ARGUMENTS)
    simulated = smartctl.report(drive.device, drive.node)
    exit_status |= ("old-age-threshold" in drive.device.quirks) << 5
    assert done.returncode == json.loads(simulated)["smartctl"]["exit_status"] == exit_status, done.stdout
    # smartctl names attribute 174 only for the models in its database.
    assert from_smartctl(done.stdout) == replace(from_smartctl(simulated), unsafe_shutdowns=None)


@pytest.mark.parametrize(("key", "passed"), [("", True), ("fault=self-test-fails", False)])
def test_smartctl_runs_a_self_test_and_reads_every_log(new_shimmed, key, passed):
    drive = new_shimmed(key)
    assert drive.run("smartctl", "-d", "sat", "-t", "short").returncode == 0
    drive.device.sleep(120)
    done = drive.run("smartctl", "-d", "sat", "--json", "--xall")
    report = json.loads(done.stdout)
    assert (done.returncode, report["smartctl"].get("messages")) == (0 if passed else 1 << 7, None)
    [entry] = report["ata_smart_self_test_log"]["standard"]["table"]
    assert (entry["type"]["string"], entry["status"]["passed"]) == ("Short offline", passed)
    for option in ("-a", "-x"):
        text, as_json = (
            drive.run("smartctl", "-d", "sat", option, *more).stdout for more in ([], ["--json"])
        )
        assert from_text(text) == from_text(as_json)
        assert from_text(text).verdict == ("pass" if passed else "fail")


@pytest.mark.parametrize(
    ("words", "ours"),
    [
        ("-x", [ata.identify(), ata.smart_data(), *map(ata.smart_log, (0, 1, 6))]),
        ("-x", [ata.read_log(0), ata.read_log(3), ata.read_log(4, 1)]),
        # smartctl does not ask for the registers back.
        ("-t short", [changed(ata.self_test(extended=False), 2, 0x0C)]),
        ("-t long", [changed(ata.self_test(extended=True), 2, 0x0C)]),
    ],
    ids=["smart", "logs", "short", "extended"],
)
def test_smartctl_sends_our_bytes_but_for_the_device_register(shimmed, words, ours):
    assert shimmed.run("smartctl", "-d", "sat", "-l", "error", *words.split()).returncode == 0
    theirs = {command.cdb for command in shimmed.received}
    assert [command.name for command in ours if changed(command, 13, 0).cdb not in theirs] == []


def test_the_command_line():
    def run(*words):
        line = [sys.executable, "-m", "ci.rigs.sata_shim", *words]
        return subprocess.run(line, cwd=CHECKOUT, capture_output=True, text=True)

    done = run("sim:steady,interface=sata", "hdparm", "-I")
    assert done.returncode == 0 and f"CDB {ata.identify().cdb.hex(' ')}" in done.stdout
    done = run("sim:steady", "hdparm", "-I")
    assert done.returncode == 2 and "Add interface=sata" in done.stderr
