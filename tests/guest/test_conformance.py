"""The rules on other people's drives, and LBA formats and namespaces through the real kernel."""

import json
import signal
from pathlib import Path

import pytest
import tomli

from ci.guest.bench import WRITING
from ci.rigs.targets import kernel_target, simulated_target
from ssdgate.backends.sim.parse import parse_spec
from tests.guest.test_safety import shell

FORMATS = 'integrity.formats=[512, 4096, "4096+8/pi1"]'
CHANGES = """
def test_it(drive):
    drive.nvme.format("4096+8/pi1")
    drive.set_write_cache(not drive.write_cache())
    with drive.running(RandomWrite()):
        drive.sleep(600)
"""


def explained(implementation, prefix=""):
    tables = [
        tomli.loads(file.read_text()) for file in Path(__file__).with_name("broken_rules").glob("*.toml")
    ]
    rules = {rule for table in tables for rule in table.get(implementation, ())}
    return {rule for rule in rules if rule.startswith("AT") == (prefix == "AT")}


def assert_broken_are(run, wanted):
    """Returns the rules that ran."""
    tests = run.record["tests"]
    assert run.record["finished"] and {it["outcome"] for it in tests} <= {"pass", "fail", "unsupported"}, (
        run.output
    )
    checks = [check for test in tests for check in test["checks"]]
    assert {it["requirement"] or it["name"] for it in checks if not it["passed"]} == wanted, run.output
    unexplained = [
        it["id"] for it in tests if it["outcome"] == "fail" and all(c["passed"] for c in it["checks"])
    ]
    assert not unexplained, run.output
    return {check["requirement"] for check in checks} - {None}


def layout(bench, serial):
    node = bench.guest.node(serial)
    namespace = json.loads(bench.guest.run(f"nvme id-ns -o json {node}").output)
    cache = bench.guest.run(f"nvme get-feature -f 6 {node}; blockdev --getss --getsize64 {node}").output
    return namespace["flbas"], namespace["dps"], cache


def run_on_qemu(bench, implementation):
    before, ran = layout(bench, "GUESTNVME"), set()
    for serial, prefix in (("GUESTNVME", ""), ("GUESTSATA", "AT")):
        run = bench.gate(serial, f"conformance --allow-reformat {serial}").wait(1500)
        ran |= assert_broken_are(run, explained(implementation, prefix))
    assert layout(bench, "GUESTNVME") == before
    assert len(ran) >= 60
    print(f"{len(ran)} rules ran on {implementation}")


@pytest.mark.sweep
def test_qemu_breaks_exactly_the_rules_that_are_explained(bench):
    run_on_qemu(bench, "qemu-7")


def test_some_rules_run_on_qemu(bench, serial):
    run = bench.gate(serial, "conformance -- -k 'id2_ or ft4_ or io7_ or at1_ or at26_ or at30_'").wait()
    assert len(assert_broken_are(run, {"FT-4"} if "NVME" in serial else {"AT-1"})) == 3


@pytest.mark.sweep
def test_the_kernels_target_breaks_exactly_the_rules_that_are_explained(bench):
    with kernel_target(bench.guest, "KERNELTARGET"):
        run = bench.gate("KERNELTARGET", "conformance --allow-reformat KERNELTARGET").wait(1500)
    assert_broken_are(run, explained("nvmet"))


@pytest.mark.sweep
def test_what_qemu_lacks_runs_over_nvme_tcp(bench):
    spec = "sim:steady,capacity=64MB,seed=15"
    allowed = " ".join(
        f"--allow-{it} {parse_spec(spec).serial}" for it in ("sanitize", "firmware", "reformat")
    )
    groups = " or ".join(f"test_{it}" for it in ("tl", "pe", "st", "sn", "fw", "ns", "tp", "io1"))
    with simulated_target(bench.guest, [spec]) as target, target.connected(spec):
        run = bench.gate(parse_spec(spec).serial, f"conformance {allowed} -- -k '{groups}'").wait(1500)
    ran = assert_broken_are(run, set())
    assert {"TL-1", "PE-1", "ST-1", "SN-1", "FW-1", "NS-1", "NS-3", "NS-6", "TP-9", "IO-10"} <= ran


@pytest.mark.parametrize(
    "formats", ['integrity.formats="4096+8/pi1"', pytest.param(FORMATS, marks=pytest.mark.sweep)]
)
def test_integrity_passes_in_other_formats_and_ends_in_the_first(bench, formats):
    before, tests = (
        layout(bench, "GUESTNVME"),
        "integrity" + "::test_in_another_format" * (formats != FORMATS),
    )
    words = f"{tests} --allow-reformat GUESTNVME"
    run = bench.gate("GUESTNVME", words, formats, "integrity.verify_size=2MiB").wait(900)
    assert run.code == 0, run.output
    others = [test["outcome"] for test in run.record["tests"] if "another_format" in test["id"]]
    assert others == ["pass"] * (3 if formats == FORMATS else 1)
    assert layout(bench, "GUESTNVME") == before


@pytest.mark.sweep
@pytest.mark.parametrize("transport", ["libnvme", "nvme-cli"])
def test_integrity_passes_with_a_metadata_buffer(bench, transport):
    words = f"integrity::test_in_another_format --allow-reformat GUESTNVME --transport {transport}"
    formats = '["512+8", "4096+16/pi1", "512+8/pi3"]' if transport == "libnvme" else '"512+16"'
    run = bench.gate("GUESTNVME", words, f"integrity.formats={formats}", "integrity.verify_size=2MiB").wait(
        900
    )
    assert (run.code, {test["outcome"] for test in run.record["tests"]}) == (0, {"pass"}), run.output


@pytest.mark.sweep
def test_the_data_suites_pass_on_a_drive_that_comes_with_protection(bench):
    short = ("sequences.commands=500", "integrity.verify_size=2MiB", "stress.duration=4s", "stress.span=2MiB")
    run = bench.gate("PROTECTEDNVME", "integrity trim sequences stress::test_races", *short).wait(900)
    assert run.code == 0, run.output


@pytest.mark.sweep
@pytest.mark.parametrize("by", ["recover", "resume"])
def test_after_a_kill_the_layout_is_put_back(bench, by):
    before, name = layout(bench, "GUESTNVME"), bench.write_test(CHANGES)
    run = bench.gate("GUESTNVME", f"{name} --allow-reformat GUESTNVME").wait_for(WRITING)
    run.process.signal(signal.SIGUSR1)  # the stand-in for `ssdgate` passes it on as SIGKILL
    run.wait()
    assert layout(bench, "GUESTNVME") != before
    allowed = "--allow-erase GUESTNVME --allow-reformat GUESTNVME"
    if by == "recover":
        assert "left-changed" in bench.guest.run(f"{bench.ssdgate} doctor --drive GUESTNVME --json").output
        assert bench.guest.run(f"{bench.ssdgate} recover --drive GUESTNVME").returncode == 2
        shell(bench, f"{bench.ssdgate} recover --drive GUESTNVME {allowed}")
    else:
        (bench.guest.shared / name).write_text("def test_it(drive): assert len(drive.read(0)) == 512")
        shell(bench, f"{bench.ssdgate} run --resume {run.folder.name} {allowed}")
    assert layout(bench, "GUESTNVME") == before
    assert "left-changed" not in bench.guest.run(f"{bench.ssdgate} doctor --drive GUESTNVME --json").output
