"""The simulated drive behind the real kernel, for the commands that QEMU's drives lack."""

import json

import pytest

from ci.rigs.targets import simulated_target
from ssdgate.backends.sim.parse import parse_spec
from tests.suites.running import image_bytes

SMALL = "sim:steady,capacity=64MB"
SOUND, WHOLE, READ = (f"{SMALL},seed={seed}" for seed in range(3))
UNCHANGED = f"{SMALL},fault=keeps-old-firmware"
PAUSED = f"{SMALL},seed=3,fault=activation-past-mtfa"  # long enough for a slow guest to start a program
FAULTS = {
    "erase-misses-region": ("erase -- -k sanitize-block", "erase.stamps_gone"),
    "sanitize-fails": ("erase -- -k sanitize-crypto", "sanitize"),
    "update-loses-data": ("firmware {new} -- -k survive", "firmware.data_survives"),
    "damage-accepted": ("firmware {every} -- -k damaged", "firmware.damage_rejected"),
    "activation-past-mtfa": ("firmware {new} -- -k under_load", "firmware.own_activation_time"),
    "self-test-fails": ("health -- -k self_test", "health.self_test"),
    "log-refused": ("health -- -k telemetry", "telemetry"),
}
UPDATES = ("quirk=needs-reset", "quirk=activation-too-long", "quirk=activates-at-reset")
sweep = pytest.mark.sweep
MARKS = {"erase-misses-region": (), "activation-past-mtfa": (sweep, pytest.mark.timing)}


@pytest.fixture(scope="module")
def target(guest):
    for name, revision in (("new.img", "1.01"), ("old.img", "1.00")):
        (guest.shared / name).write_bytes(image_bytes("steady", revision))
    odd = [f"{SMALL},{key}" for key in (*UPDATES, *(f"fault={fault}" for fault in FAULTS))]
    with simulated_target(guest, [SOUND, WHOLE, READ, PAUSED, UNCHANGED, *odd]) as started:
        yield started


def gate(bench, target, spec, words):
    serial = parse_spec(spec).serial
    new = f"--firmware new.img --allow-firmware {serial}"
    every = f"{new} --previous-firmware old.img --allow-damaged-firmware {serial}"
    words = f"--allow-sanitize {serial} {words.format(new=new, every=every)}"
    with target.connected(spec):
        return bench.gate(serial, words, "firmware.around_activation=2 s").wait(900)


def passed(run):
    return {test["id"].partition("::")[2] for test in run.record["tests"] if test["outcome"] == "pass"}


def test_sanitize_firmware_self_test_and_telemetry_pass(bench, target):
    tests = "sanitize-crypto or survive or self_test or telemetry"
    run = gate(bench, target, SOUND, f"erase firmware health {{new}} --expect-firmware 1.01 -- -k '{tests}'")
    assert run.code == 0, run.output
    assert passed(run) == {
        *("flash", "test_data_and_counters_survive", "test_erase[sanitize-crypto]"),
        *("test_short_self_test_passes", "test_advertised_log_can_be_read[telemetry]"),
    }


def test_a_failure_keeps_the_telemetry(bench, target):
    run = gate(bench, target, SOUND, bench.write_test("def test_it(drive):\n    assert not drive.read(0)"))
    kept = {path.name: path.stat().st_size for path in (run.evidence() / "failure").iterdir()}
    assert run.code == 1 and kept["telemetry-host.bin"] > 512 and kept["error-log.bin"], run.output


@sweep
@pytest.mark.timing
def test_the_whole_suites_pass(bench, target):
    run = gate(bench, target, WHOLE, "erase firmware health {every}")
    assert run.code == 0, run.output
    others = {test["id"].partition("::")[2] for test in run.record["tests"]} - passed(run)
    assert others == {"test_erase[enhanced-erase]", "test_advertised_log_can_be_read[device_statistics]"}
    checks = {check["name"]: check["value"] for check in run.test("under_load")["checks"]}
    # The drive pauses for 0.8 s. ssdgate takes off 0.1 s for Linux's poll, and fio may see the start late.
    assert 0.6 < checks["firmware.own_activation_time"] < 1


@pytest.mark.parametrize("fault", [pytest.param(each, marks=MARKS.get(each, sweep)) for each in FAULTS])
def test_a_fault_fails(bench, target, fault):
    words, reason = FAULTS[fault]
    run = gate(bench, target, f"{SMALL},fault={fault}", words)
    assert run.code == 1, run.output
    assert any(reason in test["reason"] for test in run.record["tests"] if test["outcome"] == "fail"), (
        run.output
    )


def test_linux_answers_for_the_drive_while_it_activates(bench, target):
    """Without this window, the updates above would prove little."""
    # Of whole parts, because nvme-cli 2.3 fills a short last part with bytes from beyond the image.
    (bench.guest.shared / "whole.img").write_bytes(image_bytes("steady", "1.01", 64 * 1024))
    with target.connected(PAUSED) as node:
        script = f"""
            nvme fw-download {node} --fw whole.img --xfer 0x4000 && nvme fw-commit {node} --action 3 || exit
            until nvme id-ctrl {node}; do sleep 0.5; done
        """
        output = " ".join(bench.guest.run(script).output.split())
    assert "(0x370)" in output and "fr : 1.01" in output, output


@sweep
@pytest.mark.parametrize("key", UPDATES)
def test_an_update_passes_however_the_drive_activates_it(bench, target, key):
    run = gate(bench, target, f"{SMALL},{key}", "firmware {new} --expect-firmware 1.01 -- -k survive")
    assert (run.code, passed(run)) == (0, {"flash", "test_data_and_counters_survive"}), run.output


@sweep
def test_an_image_that_does_not_run_gives_no_verdict_without_a_power_switch(bench, target):
    run = gate(bench, target, UNCHANGED, "firmware {new} --expect-firmware 1.01 -- -k survive")
    assert run.code == 3 and "until a power cycle" in run.test("flash")["reason"], run.output


@sweep
@pytest.mark.parametrize("transport", ["libnvme", "nvme-cli"])
def test_an_update_and_a_sanitize_pass_under_multipath(bench, target, transport):
    """There, Linux refuses a command with EAGAIN during the activation."""
    spec = f"{SMALL},seed=9"
    with simulated_target(bench.guest, [spec], "--multipath") as shared:
        words = f"firmware erase {{new}} --transport {transport} -- -k 'survive or sanitize-block'"
        run = gate(bench, shared, spec, words)
    assert (run.code, len(passed(run))) == (0, 3), run.output


@sweep
def test_nvme_cli_and_smartctl_read_the_simulators_pages(bench, target):
    def read(command):
        done = bench.guest.run(command)
        assert done.returncode == 0, done.output
        return json.loads(done.output)

    with target.connected(READ) as node:
        controller = read(f"nvme id-ctrl -o json {node}")
        assert (controller["sanicap"], controller["mtfa"], controller["fwug"]) == (0b111, 10, 4)
        assert read(f"nvme id-ns -o json {node}")["nsze"] == parse_spec(READ).blocks
        started = f"nvme device-self-test {node} -s 1 && nvme device-self-test {node} -s 15"
        assert bench.guest.run(started).returncode == 0
        results = read(f"nvme self-test-log -o json {node}")["List of Valid Reports"]
        assert results[0]["Self test code"] == 1 and results[0]["Self test result"] in (1, 2)
        assert bench.guest.run(f"nvme telemetry-log {node} --output-file=telemetry.bin").returncode == 0
        assert (bench.guest.shared / "telemetry.bin").read_bytes()[-4:] == (4100).to_bytes(4, "little")
        theirs = read(f"smartctl --json --all {node}")
        ours = read(f"{bench.ssdgate} health --json --drive {node}")
    assert theirs["smart_status"]["passed"] and theirs["temperature"]["current"] == ours["temperature_c"]
