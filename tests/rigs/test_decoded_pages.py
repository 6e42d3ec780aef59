"""`drive.ata` against hdparm and smartctl: the same reading of the same bytes, and the same commands."""

import json
import random
import re
import struct
from dataclasses import replace

import pytest

from ssdgate import ata
from ssdgate.ata import Feature, Log, Op, Smart
from ssdgate.backends.sim.ata import controller
from ssdgate.protocol.ata import identify, pages
from ssdgate.protocol.ata.commands import task_file
from tests.rigs.test_real_tools import changed, hdparm, sent, used
from tests.support import little, page, sample, sealed

FEATURES = {
    "SMART feature set": ("has_smart", "smart_on"),
    "Power Management feature set": ("has_power_management",),
    "Write cache": ("has_write_cache", "write_cache_on"),
    "Look-ahead": ("has_look_ahead", "look_ahead_on"),
    "Host Protected Area feature set": ("has_protected_area",),
    "NOP cmd": ("has_nop",),
    "DOWNLOAD_MICROCODE": ("has_microcode", "microcode_on"),
    "Advanced Power Management feature set": ("has_apm", "apm_on"),
    "FLUSH_CACHE_EXT": ("has_flush_ext",),
    "SMART error logging": ("has_error_log",),
    "SMART self-test": ("has_self_test",),
    "General Purpose Logging feature set": ("has_general_logs", "general_logs_on"),
    "WRITE_{DMA|MULTIPLE}_FUA_EXT": ("has_fua",),
    "WRITE_UNCORRECTABLE_EXT command": ("has_write_uncorrectable",),
    "{READ,WRITE}_DMA_EXT_GPL commands": ("has_log_dma",),
    "Segmented DOWNLOAD_MICROCODE": ("has_segmented_microcode", "segmented_microcode_on"),
    "Native Command Queueing (NCQ)": ("has_ncq",),
    "Phy event counters": ("has_phy_counters",),
    "Software settings preservation": ("has_settings_preservation", "settings_preservation_on"),
    "Device-initiated interface power management": (
        "has_device_initiated_power",
        "device_initiated_power_on",
    ),
    "Device Sleep (DEVSLP)": ("has_device_sleep", "device_sleep_on"),
    "SMART Command Transport (SCT) feature set": ("has_sct",),
}


def ours(drive, command):
    return controller.answer(drive.device, command).data


def serving(drive, replaced):
    """The drive answers those commands with other bytes."""
    by_registers = {replace(task_file(command), device=0): data for command, data in replaced.items()}

    def answer(command):
        honest = drive.translate(command)
        return replace(honest, data=by_registers.get(replace(task_file(command), device=0), honest.data))

    drive.adapter = answer


def smartctl(drive, *words):
    return json.loads(drive.run("smartctl", "-d", "sat", "--json", *words).stdout)


def assert_identify_agrees(drive, data):
    serving(drive, {ata.identify(): data})
    it, text, report = identify.device(data), hdparm(drive, "-I"), smartctl(drive, "-i")
    listed = {name: bool(star) for star, name in re.findall(r"^\t   (?:(\*)| )\t(.+)$", text, re.MULTILINE)}
    for name, (supported, *on) in FEATURES.items():
        assert getattr(it, supported) == (name in listed), name
        assert not on or name not in listed or getattr(it, on[0]) == listed[name], name
    assert not it.has_ncq or f"Queue depth: {it.queue_depth}\n" in text
    assert not it.has_world_wide_name or f"Device Identifier: {it.world_wide_name}\n" in text
    assert (it.model, it.serial, it.firmware, it.rotation_rate) == (
        *(report["model_name"], report["serial_number"], report["firmware_version"]),
        report["rotation_rate"] or 1,
    )
    assert (it.sectors, it.sector_size, it.sector_size * it.logical_per_physical) == (
        *(report["user_capacity"]["blocks"], report["logical_block_size"], report["physical_block_size"]),
    )
    assert it.major_version == report["ata_version"]["major_value"].bit_length() - 1


@pytest.mark.parametrize("seed", range(8))
def test_identify_with_random_features(shimmed, seed):
    """The simulator offers nearly everything, so a wrong bit would not show on its own page."""
    bits = random.Random(seed).getrandbits
    words = {word: 0x4000 | bits(14) for word in (82, 84, 85, 87, 119, 120)}
    words |= {83: 0x4400 | bits(14), 86: 0x8400 | bits(14), 75: bits(5), 106: 0x7000 | bits(2), 117: 2048}
    words[84] |= 1 << 8  # hdparm prints the world wide name by this copy of the bit
    words |= {word: bits(11) & ~1 | 2 for word in (76, 78, 79)} | {206: bits(6)}
    fields = {2 * word: little(value, 2) for word, value in words.items()}
    assert_identify_agrees(shimmed, sealed(page(512, fields, ours(shimmed, ata.identify()))))


def test_identify_of_a_real_drive(shimmed):
    assert_identify_agrees(shimmed, sealed(sample("raw/samsung-840-evo.ata-identify.bin").read_bytes()))


def test_logs(shimmed):
    drive = used(shimmed)
    for number in range(23):  # more than the ring holds
        drive.device.start_self_test(1 + number % 2)
        drive.device.sleep(100)
        controller.answer(drive.device, ata.abort_self_test())
    smart = sealed(page(512, {363: b"\xf3", 373: b"\xff\x05\x2c\x01"}, ours(drive, ata.smart_data())))
    sct = page(512, {200: struct.pack("<5bxII", 41, -3, 50, -9, 70, 6, 7)}, ours(drive, ata.smart_log(0xE0)))
    serving(drive, {ata.smart_data(): smart, ata.smart_log(0xE0): sct})
    report = smartctl(drive, "-x")

    for command, key in ((ata.read_log(0), "gp_sectors"), (ata.smart_log(0), "smart_sectors")):
        theirs = {log["address"]: log[key] for log in report["ata_log_directory"]["table"] if key in log}
        assert pages.directory(ours(drive, command)) | {0: 1} == theirs

    data, self_test = pages.smart_data(smart), report["ata_smart_data"]["self_test"]
    assert [(it.id, it.flags, it.value, it.worst, it.raw) for it in data.attributes.values()] == [
        (it["id"], it["flags"]["value"], it["value"], it["worst"], it["raw"]["value"])
        for it in report["ata_smart_attributes"]["table"]
    ]
    minutes = {"short": data.short_self_test_minutes, "extended": data.extended_self_test_minutes}
    assert minutes == self_test["polling_minutes"] == {"short": 1, "extended": 300}
    assert data.self_test_percent_left == self_test["status"]["remaining_percent"] == 30

    entries = pages.self_tests(ours(drive, ata.smart_log(Log.SELF_TESTS)))
    assert len(entries) == 21 and [(it.routine, it.status) for it in entries] == [
        (it["type"]["value"], it["status"]["value"] >> 4)
        for it in report["ata_smart_self_test_log"]["standard"]["table"]
    ]

    for listed in report["ata_device_statistics"]["pages"]:
        found = pages.statistics(ours(drive, ata.read_log(Log.DEVICE_STATISTICS, listed["number"])))
        assert {at: (it.value, it.is_valid) for at, it in found.items()} == {
            it["offset"]: (it["value"], it["flags"]["valid"]) for it in listed["table"]
        }

    counters = {it["id"]: it["value"] for it in report["sata_phy_event_counters"]["table"]}
    assert pages.phy_counters(ours(drive, ata.read_log(Log.PHY_EVENTS))) == counters == {1: 0, 10: 1}

    status = ata.SctStatus.read(sct)
    assert report["ata_sct_status"]["temperature"] == {
        "current": status.temperature_c,
        "power_cycle_min": status.least_since_power_on_c,
        "power_cycle_max": status.most_since_power_on_c,
        "lifetime_min": status.least_ever_c,
        "lifetime_max": status.most_ever_c,
        "over_limit_count": status.intervals_over_limit,
        "under_limit_count": status.intervals_under_limit,
    }


def with_obsolete_bits(command):
    """hdparm sets bits 7 and 5 of the device register in a command that has an address."""
    return changed(command, 13, 0xE0)


HDPARM = {
    "-y": ata.non_data(Op.STANDBY_IMMEDIATE),
    "--idle-immediate": ata.non_data(Op.IDLE_IMMEDIATE),
    "-A0": ata.set_feature(Feature.DISABLE_LOOK_AHEAD),
    "-A1": ata.set_feature(Feature.ENABLE_LOOK_AHEAD),
    "-B254": ata.set_feature(Feature.ENABLE_APM, 254),
    "-B255": ata.set_feature(Feature.DISABLE_APM),
    "-N": ata.non_data(Op.ACCESSIBLE_MAX_ADDRESS, extended=True),
    "--make-bad-sector f4664": with_obsolete_bits(ata.write_uncorrectable(4664)),
    "--make-bad-sector 4664": with_obsolete_bits(ata.write_uncorrectable(4664, logged=True)),
    "--read-sector 1193046": with_obsolete_bits(ata.read(0x123456, 1, 512, by=Op.READ_SECTORS)),
    "--write-sector 1193046": with_obsolete_bits(ata.write(0x123456, bytes(512), 512, by=Op.WRITE_SECTORS)),
}
# smartctl asks for the registers only where it reads them, and puts a 1 into the LBA of a switch.
SMARTCTL = {
    "-X": changed(ata.abort_self_test(), 2, 0x0C),
    "-s off": changed(changed(ata.smart(Smart.DISABLE), 2, 0x0C), 8, 1),
    "-s on": changed(changed(ata.smart(Smart.ENABLE), 2, 0x0C), 8, 1),
    "-H": changed(ata.smart(Smart.RETURN_STATUS), 2, 0x2C),
    "-l scttemp": ata.sct_temperatures(),
    "-l sataphy": ata.read_log(Log.PHY_EVENTS),
    "-l gplog,0x24,70+2": ata.read_log(Log.CURRENT_STATUS, 70, pages=2),
}


@pytest.mark.parametrize("words", HDPARM)
def test_hdparm_sends_our_bytes(shimmed, words):
    hdparm(shimmed, *words.split())
    theirs, own = sent(shimmed, HDPARM[words])
    assert theirs == own


@pytest.mark.parametrize("words", SMARTCTL)
def test_smartctl_sends_our_bytes(shimmed, words):
    assert shimmed.run("smartctl", "-d", "sat", *words.split()).returncode == 0
    own = changed(SMARTCTL[words], 13, 0)
    assert (own.cdb.hex(" "), own.payload) in [(each.cdb.hex(" "), each.payload) for each in shimmed.received]
