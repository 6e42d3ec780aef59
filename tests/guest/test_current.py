"""The main job on a current stack: Debian 13, with Linux 6.12, QEMU 10 and its own tools."""

import pytest

from ci.guest import Guest, Nvme
from ci.guest.bench import FIO, Bench
from ci.guest.drives import default_drives
from tests.guest import test_conformance, test_consistency, test_data_suites, test_doctor

# Not all of them time something, but this way the guest boots once.
pytestmark = [pytest.mark.sweep, pytest.mark.timing]

DRIVES = (
    *default_drives(),
    Nvme("OCPNVME", ocp=True),
    Nvme("ODDNVME", block_size=4096, multipath=True),
    *(Nvme(f"{kind.upper()}NVME", size=32 * 2**20, layout=kind) for kind in ("zoned", "extended")),
)
# Only times and sizes: every limit is the default policy's.
SHORT = (
    *("consistency.duration=6s", "consistency.steady_from=1s", "consistency.min_drive_writes=0"),
    *("stalls.duration=8s", "stalls.after_trim=3s", "stalls.wear_down=3s", "stalls.idle=1s"),
    "stalls.idle_gaps=[10ms,150ms,1.5s]",
    *("stress.duration=4s", "stress.span=2MiB", "sequences.commands=500", "datasheet.duration=3s"),
)
# QEMU fills in only the media's bytes, from the count of its own block layer.
OCP_LOG = """
def test_it(drive):
    before = drive.logs.ocp()["media_written_bytes"]
    drive.write(0, bytes(2**16))
    assert drive.logs.ocp()["media_written_bytes"] - before == 2**16
"""


@pytest.fixture(scope="module")
def bench():
    with Guest(DRIVES, current=True) as booted:
        yield Bench(booted)


def test_the_stack_is_current(bench):
    told = bench.guest.run(f"uname -r; python -V; nvme id-ctrl {bench.guest.node('GUESTNVME')}").output
    assert told.startswith("6.12.") and "Python 3.13" in told and ": 10.0" in told, told


def test_release_passes(bench, serial):
    # Without a speed of its own, the drive writes as fast as the host happens to run at that moment.
    bench.guest.storage(serial).throttle(None, bytes_per_s=80 * 10**6)
    try:
        # QEMU charges a Format's zeroes to that speed, and would stall the workload after it.
        run = bench.gate(serial, "release", *SHORT, "erase.preparation=trim").wait(1500)
    finally:
        bench.guest.storage(serial).throttle(None)
    assert run.code == 0, run.output
    passed = {test["id"].partition("::")[0] for test in run.record["tests"] if test["outcome"] == "pass"}
    erase = {"erase"} if "NVME" in serial else set()  # QEMU's SATA drive has no erase
    assert passed == {
        "integrity",
        "trim",
        "health",
        "consistency",
        "stalls",
        "stress",
        "sequences",
        "datasheet",
        "slc",
        *erase,
    }


# Since Linux 6.10, `stat` also counts requests that have not reached the driver.
def test_a_pause_of_the_storage_is_the_drives(bench, serial):
    test_consistency.test_pauses_of_the_storage_fail_the_drive_and_are_listed_with_their_length(bench, serial)


def test_a_pause_of_fio_is_the_hosts(bench):
    test_consistency.test_a_pause_on_the_host_neither_blames_nor_clears_the_drive(bench, FIO, "host")


@pytest.mark.parametrize("transport", ["libnvme", "nvme-cli"])
def test_the_ocp_log_is_read(bench, transport):
    run = bench.gate("OCPNVME", f"{bench.write_test(OCP_LOG)} --transport {transport}").wait()
    assert run.code == 0, run.output


def test_nvme_cli_is_a_transport(bench):
    test_data_suites.test_they_pass_through_nvme_cli_with_4_kib_blocks_under_multipath(
        bench, "secure-erase or past_the_end or 4KiB or one_block or and_reset or advertised"
    )


@pytest.mark.parametrize(("drive", "condition"), test_doctor.AWKWARD)
def test_an_awkward_namespace_is_refused(bench, drive, condition):
    test_doctor.test_an_awkward_namespace_is_refused_before_any_write(bench, drive, condition)


def test_qemu_breaks_exactly_the_rules_that_are_explained(bench):
    test_conformance.run_on_qemu(bench, "qemu-10")


def test_integrity_passes_in_other_formats(bench):
    test_conformance.test_integrity_passes_in_other_formats_and_ends_in_the_first(
        bench, test_conformance.FORMATS
    )
