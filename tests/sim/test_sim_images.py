"""The speed of a simulated drive, and what an image can change."""

from dataclasses import replace

import pytest

from ci.bench import data_faults
from ssdgate import RandomWrite
from ssdgate.backends.sim.backend import open_simulated
from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.faults import FAULTS
from ssdgate.backends.sim.image import read_image
from ssdgate.backends.sim.parse import parse_spec
from ssdgate.backends.sim.profiles import PROFILES
from ssdgate.drive.firmware import Image
from ssdgate.errors import ImageRejected, Refused
from ssdgate.run.flash import Firmware
from tests.sim.test_sim_loads import GB, RANDOM, SEQUENTIAL, filled, run
from tests.suites import test_data_suites as data
from tests.suites import test_firmware_suite as firmware
from tests.suites import test_lifetime_suites as lifetime
from tests.suites import test_performance_suites as performance
from tests.suites import test_stalls_suite as stalls
from tests.suites import test_stress_suites as stress
from tests.suites.running import broken, image_bytes, open_drive, run_test
from tests.support import SERIAL, SMALL

SPEC = parse_spec(SMALL)
PLAIN = 'profile = "steady"\nrevision = "1.01"\n'
READS = replace(RANDOM, read_share=1, span=8 * GB)
LOADS = {
    "writes": RANDOM,
    "one-write": replace(RANDOM, queue_depth=1),
    "reads": READS,
    "one-read": replace(READS, queue_depth=1),
    "mixed": replace(RANDOM, read_share=0.7),
    "sequential-reads": replace(SEQUENTIAL, read_share=1),
    "flushed": replace(RANDOM, flush_every=1),
    "reads-beside-writes": replace(RANDOM, reader=replace(READS, queue_depth=1)),
}


def activate(device: Device, **keys) -> None:
    device.slot.receive(0, image_bytes("steady", "1.01", **keys))
    assert device.slot.commit(device.slot.take_image())
    device.activate()


@pytest.mark.parametrize("load", LOADS)
def test_speed_moves_the_rate_and_the_latency_of_every_load(interface, load):
    def measure(speed):
        drive = filled(f"sim:steady,capacity=8GB,interface={interface},speed={speed}", 8 * GB)
        trace = run(drive, LOADS[load], span=8 * GB, total_bytes=16 * GB if load == "writes" else GB)
        return [(each.iops, 1 / each.mean_latency) for each in trace.directions.values() if each.count]

    for usual, slow in zip(measure(1), measure(0.9), strict=True):
        assert slow == pytest.approx([0.9 * each for each in usual], rel=0.006)


def test_only_another_speed_gives_another_serial():
    serials = [
        parse_spec(f"sim:steady{key}").serial for key in ("", ",speed=1.0", ",speed=.9", ",speed=0.90")
    ]
    assert serials[0] == serials[1] != serials[2] == serials[3]
    assert open_simulated("sim:steady,speed=0.9").bench()["settings"]["speed"] == 0.9


@pytest.mark.parametrize("speed", ["0", "-1", "98", "98%", "nan", "inf", "fast", "0,98", "1e-1"])
def test_a_bad_speed_is_refused(speed):
    with pytest.raises(Refused, match=r"like 0\.98"):
        parse_spec(f"sim:steady,speed={speed}")


def test_the_speed_of_an_image_replaces_the_drives_while_it_runs(new_rig):
    drive = new_rig("sim:steady,speed=0.8", firmware=[SERIAL]).drive
    rates = [drive.run(RandomWrite("4 KiB", duration="20 s")).mean_iops]
    for keys in ({"speed": 0.4}, {}):
        drive.update_firmware(Image("image", image_bytes("steady", "1.01", **keys)))
        rates.append(drive.run(RandomWrite("4 KiB", duration="20 s")).mean_iops)
    assert rates == pytest.approx([64_000, 32_000, 64_000], rel=0.015)


def test_an_image_brings_its_profiles_cache():
    device = Device(SPEC)
    device.flash.boot(PROFILES["slc-cache"])
    assert device.flash.cache_room_bytes == 0.12 * SPEC.capacity


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("padding", [b"", bytes(4096), b"\xff" * 4096, bytes(100) + b"\xff" * 100])
@pytest.mark.parametrize(
    "text",
    [
        PLAIN + 'speed = 0.98\nfault = "hang"',
        "# 7\r\n\r\n fault='hang'\r\nspeed=0.980 # slower\r\nrevision\t= '1.01'\r\nprofile='steady'\r\n  ",
        PLAIN + 'speed = "0.98"\nfault = \u201chang\u201d\n',
    ],
)
def test_an_image_is_toml(text, encoding, padding):
    found = read_image(text.encode(encoding) + padding, SPEC, checks_padding=True)
    assert found == replace(PROFILES["steady"], revision="1.01", speed=0.98, fault="hang")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (PLAIN + "sped = 0.9", "Did you mean 'speed'"),
        (PLAIN + "speed = 0", "not a speed"),
        (PLAIN + "speed = true", "not a speed"),
        (PLAIN + "fault = hang", "TOML"),
        (PLAIN + 'fault = "lost-writes"', "Did you mean 'lost-write'"),
        (PLAIN + 'fault = "crc-errors"', "needs interface=sata"),
        (PLAIN + 'fault = "address-wrap"', "capacity=4TB"),
        (PLAIN + "size = 8192", "has 4096 bytes"),
        ('profile = "steady"\nrevision = 1.10', "in quotes"),
        ('revision = "1"', "unknown profile"),
    ],
)
def test_an_invalid_image_is_rejected_with_the_reason(new_rig, text, words):
    drive = new_rig(firmware=[SERIAL]).drive
    with pytest.raises(ImageRejected, match=f"{words}.*now runs STEADY"):
        drive.update_firmware(Image("image", text.encode().ljust(4096, b"\0")))


def test_a_fault_ends_with_its_image_and_the_drives_own_stays():
    device = Device(parse_spec(f"{SMALL},fault=low-spare"))
    seen = []
    for keys in ({"fault": "overheating"}, {"fault": "cut-slow-ready"}, {}):
        activate(device, **keys)
        seen.append((device.counters.spare_percent, device.counters.temperature_c, device.supply.boot_s))
    assert seen == [(5, 90, 2), (5, 35, 90), (5, 35, 2)]


def test_the_drives_bug_and_the_images_both_work():
    device = Device(parse_spec(f"{SMALL},fault=reset-loses-map-entry"))
    activate(device, fault="stale-read-ahead")
    old, new = b"o" * 512, b"n" * 512
    device.write(1, old)
    device.read(0, 1)
    device.write(1, new)
    assert (device.read(1, 1), device.read(1, 1)) == (old, new)
    device.reset()
    assert device.read(1, 1) == old


@pytest.mark.parametrize("fault", ["counters-high", "counters-low", "wears-fast", "erase-changes-id"])
def test_a_change_of_fault_leaves_the_counters_and_the_identity(fault):
    drive = open_simulated(SMALL)
    device = drive._device
    for keys in ({"fault": fault}, {}):
        device.erase(bytes(4))
        run(drive, SEQUENTIAL, span=SPEC.capacity, total_bytes=10 * SPEC.capacity)
        before = device.counters.shown(device.now_s), device.wear_percent, device.unique_id
        activate(device, **keys)
        assert (device.counters.shown(device.now_s), device.wear_percent, device.unique_id) == before


# For each fault: a test that it fails, the capacity, and the settings.
CATCHING = {
    **{row[0]: (row[1], "64MB", ["stress.span=1MiB"]) for row in stress.FAILURES},
    **{name: (stress.SEQUENCE, "64MB", []) for name in data_faults.SEQUENCE_BUGS},
    **{row[0]: (row[1], "64MB", [*lifetime.SHORT, *filter(None, [row[2]])]) for row in lifetime.FAILURES},
    **{row[0]: (row[1], "64GB" if "slc" in row[0] else "1GB", []) for row in performance.FAILURES},
    **{row[0]: (row[1], "16GB", stalls.BRIEF) for row in stalls.STALL_FAULTS},
    **{row[0]: (row[1], "64MB", []) for row in firmware.SUITE_FAILURES},
    **{
        row[0]: (row[1], "4TB" if row[0] == "address-wrap" else "64MB", data.SETTINGS.get(row[0], ()))
        for row in data.FAILURES
    },
    "chunk-rejected": (firmware.SURVIVE, "64MB", []),
}
AT_ACTIVATION = [row for row in firmware.FLASH_FAILURES if row[0] != "chunk-rejected"]
IN_CI = ("low-spare", "leaves-bus", "wear-falls", "counters-low", "no-capacitor", "slc-never-recovers")


def test_every_fault_is_tried_from_an_image():
    assert CATCHING.keys() | {row[0] for row in AT_ACTIVATION} == FAULTS.keys()


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(name, marks=[] if name in IN_CI else pytest.mark.sweep)
        for name in sorted(CATCHING.keys() - {row[0] for row in AT_ACTIVATION})
    ],
)
def test_an_images_fault_fails_the_test_that_the_drives_own_fails(tmp_path, fault):
    name, capacity, settings = CATCHING[fault]
    options = f"capacity={capacity},interface={FAULTS[fault].only or 'nvme'}"
    image = Image("bad.img", image_bytes("steady", "1.01", fault=fault))
    with open_drive(tmp_path, options, *settings) as opened:
        opened.firmware = Firmware(image, firmware.PREVIOUS)
        runs, step = firmware.flash(opened)
        # A critical warning is reported once, by the step in which it appears.
        result = step if fault == "low-spare" else run_test(opened, name)
    assert runs
    assert result.outcome == "fail", result.reason


@pytest.mark.parametrize(("fault", "checks"), [(row[0], row[2]) for row in AT_ACTIVATION])
def test_a_fault_of_activation_shows_in_the_images_own(tmp_path, interface, fault, checks):
    with open_drive(tmp_path, f"interface={interface}") as opened:
        opened.firmware = Firmware(Image("bad.img", image_bytes("steady", "1.01", fault=fault)), None, "1.01")
        _, step = firmware.flash(opened)
    assert (step.outcome, broken(step)) == ("fail", set(checks.split()))
