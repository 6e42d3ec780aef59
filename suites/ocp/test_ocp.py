"""What a host can test of the OCP Datacenter NVMe SSD Specification 2.0, and no other suite does."""

import pytest

from ssdgate import Cost, Drive, Gate, Policy, RandomMix, RandomRead, Stamps

from . import Ocp, probes

pytestmark = [
    pytest.mark.drive_state("any"),
    pytest.mark.requires("nvme"),
    pytest.mark.cost(Cost(written_bytes=2**20, seconds=2)),
]

MIB = 2**20
WARNING_C, CRITICAL_C = 77, 85
LOG_VERSION = 3
TRIMS = 20
READS = RandomRead("4 KiB", queue_depth=1, span="50 %")


def blank(data: bytes) -> bool:
    return not data.strip(b"\x00") or not data.strip(b"\xff")


def test_erase_methods(drive: Drive, gate: Gate) -> None:
    """As advertised. The `erase` suite runs them."""
    for check, methods in {
        "ocp.format_methods": ("secure-erase", "crypto-erase"),
        "ocp.sanitize_methods": ("sanitize-block", "sanitize-crypto"),
    }.items():
        gate.none_of(check, [f"no {method}" for method in methods if not drive.supports(method)])


def test_temperature_thresholds(drive: Drive, gate: Gate) -> None:
    controller = drive.nvme.controller()
    warning = controller.warning_temperature_kelvin - 273
    critical = controller.critical_temperature_kelvin - 273
    gate.that("ocp.warning_temperature", warning == WARNING_C, f"it is {warning} C, not {WARNING_C} C")
    gate.that("ocp.critical_temperature", critical == CRITICAL_C, f"it is {critical} C, not {CRITICAL_C} C")


@pytest.mark.requires("firmware-update")
def test_firmware_slots_and_activation(drive: Drive, gate: Gate) -> None:
    """As advertised. The `firmware` suite times a real activation."""
    controller = drive.nvme.controller()
    gate.at_least("ocp.min_firmware_slots", len(controller.writable_slots))
    gate.that("ocp.activates_without_reset", controller.activates_without_reset, "the drive needs a reset")
    if drive.limits.activation_s is None:
        drive.note("The drive states no activation time.")
    else:
        gate.at_most("ocp.max_activation_time", drive.limits.activation_s)


def test_uuid_list(drive: Drive, gate: Gate) -> None:
    gate.that("ocp.uuid_listed", probes.lists_uuid(drive), "the drive does not list the OCP UUID")


@pytest.mark.requires("ocp")
def test_extended_smart_log(drive: Drive, gate: Gate) -> None:
    """Later versions of the specification count on from 3."""
    gate.at_least("ocp.log_version", drive.logs.ocp()["log_version"], limit=LOG_VERSION)


def test_admin_command_time(drive: Drive, gate: Gate) -> None:
    """Identify, a feature and the logs: on the idle drive, then beside writes."""

    def ask_everything() -> None:
        drive.identify()
        drive.write_cache()
        drive.logs.poll()
        if drive.supports("telemetry"):
            drive.logs.telemetry()

    first = len(drive.commands())
    ask_everything()
    with drive.running(RandomMix("4 KiB", span="10 %"), judged=False):
        drive.sleep("1 s")
        ask_everything()

    gate.at_most("ocp.max_admin_time", probes.slowest(drive.commands()[first:]))


@pytest.mark.parametrize("log", ["smart", pytest.param("extended", marks=pytest.mark.requires("ocp"))])
def test_logs_keep_up(drive: Drive, gate: Gate, policy: Policy, log: str) -> None:
    """The bytes written, by the host in one log and to the flash in the other."""

    def written() -> int | None:
        return (
            drive.health().host_written_bytes if log == "smart" else drive.logs.ocp()["media_written_bytes"]
        )

    patience = policy.of(Ocp).max_log_lag or policy.health.counter_lag
    lag = probes.update_lag(drive, written, lambda: drive.fill(drive.region(size=32 * MIB)), patience)

    gate.at_most("ocp.max_log_lag", lag, detail="The counter did not move." if lag > patience else "")


@pytest.mark.drive_state("any", erases=True)
@pytest.mark.requires("secure-erase", "trim")
@pytest.mark.cost(
    of=lambda keys, drive: drive.erase + drive.sequential_write(min(1024 * MIB, drive.capacity / 4))
)
def test_namespace_utilization(drive: Drive, gate: Gate, policy: Policy) -> None:
    """The count of blocks in use follows an erase, writes and a TRIM. Each may take time to show."""
    region, patience = drive.region(size=min(1024 * MIB, drive.capacity // 4)), policy.health.counter_lag

    drive.erase("secure-erase")
    erased = drive.nvme.namespace().blocks_in_use
    gate.that("ocp.unused_after_erase", erased == 0, f"{erased} blocks are in use")

    drive.fill(region)
    if erased < drive.identity.blocks:
        drive.wait_until(lambda: drive.nvme.namespace().blocks_in_use > erased, patience)
    written = drive.nvme.namespace().blocks_in_use
    gate.that("ocp.use_rises", written > erased, f"the blocks in use went from {erased} to {written}")

    drive.trim(region)
    if written > erased:
        drive.wait_until(lambda: drive.nvme.namespace().blocks_in_use < written, patience)
    trimmed = drive.nvme.namespace().blocks_in_use
    gate.that("ocp.use_falls", trimmed < written, f"the blocks in use went from {written} to {trimmed}")


@pytest.mark.requires("trim")
def test_trimmed_blocks(drive: Drive, gate: Gate, stamps: Stamps) -> None:
    """Each reads as zeroes, ones or its old data, whatever the drive claims."""
    regions = drive.spread(8, blocks=67)
    lbas = [lba for region in regions for lba in region.lbas]
    stamps.write(*regions)
    old = dict(stamps.read_back(lbas))

    drive.trim(*regions)

    other = [lba for lba, data in stamps.read_back(lbas) if not blank(data) and data != old[lba]]
    gate.none_of("ocp.trimmed_blocks", [f"LBA {lba} holds other data" for lba in other])


@pytest.mark.drive_state("any", erases=True)
@pytest.mark.opt_in("sanitize")
@pytest.mark.requires("sanitize-block")
@pytest.mark.cost(of=lambda keys, drive: drive.erase)
def test_block_erase(drive: Drive, gate: Gate, stamps: Stamps) -> None:
    regions = drive.spread(24, blocks=8)
    stamps.write(*regions)
    drive.flush()

    drive.erase("sanitize-block")

    left = [region.lba for region in regions if not blank(drive.read(region.lba, region.blocks))]
    gate.none_of("ocp.blank_after_block_erase", [f"LBA {lba} is neither zeroes nor ones" for lba in left])


@pytest.mark.drive_state("filled", leaves="filled")
@pytest.mark.cost(of=lambda keys, drive: Cost(seconds=keys.duration))
def test_reading_smart_does_not_block_io(drive: Drive, gate: Gate, policy: Policy) -> None:
    with drive.running(READS.lasting(policy.of(Ocp).duration)) as job:
        while not job.wait("1 s"):
            probes.read_smart_logs(drive)

    gate.at_most("ocp.max_log_stall", probes.stall_during(job.trace, drive.commands(since=job.started)))


@pytest.mark.drive_state("filled", leaves="filled")
@pytest.mark.requires("telemetry")
@pytest.mark.cost(of=lambda keys, drive: Cost(seconds=2 * keys.duration))
def test_telemetry_barely_delays_io(drive: Drive, gate: Gate, policy: Policy) -> None:
    reads = READS.lasting(policy.of(Ocp).duration)
    alone = drive.run(reads, judged=False)
    with drive.running(reads) as job:
        while not job.wait("1 s"):
            drive.logs.telemetry(area=1)

    gate.at_most("ocp.max_telemetry_delay", probes.added_delay(alone, job.trace))


@pytest.mark.drive_state("filled")
@pytest.mark.requires("trim")
@pytest.mark.cost(of=lambda keys, drive: Cost(seconds=3 * keys.duration))
def test_read_latency_during_trim(drive: Drive, gate: Gate, policy: Policy) -> None:
    """Reads on one half of the drive, while the other is trimmed piece by piece."""
    rules = policy.of(Ocp)
    reads, piece = READS.lasting(rules.duration), drive.capacity // 2 // TRIMS
    alone = [drive.run(reads, judged=False) for _ in range(2)]
    with drive.running(READS) as job:
        for index in range(TRIMS):
            drive.trim(drive.region(drive.capacity // 2 + index * piece, size=piece))
            drive.sleep(rules.duration / TRIMS)

    gate.at_most("ocp.max_trim_slowdown", probes.slowdown(alone, job.trace, rules.max_trim_slowdown))


@pytest.mark.drive_state("filled")
@pytest.mark.requires("write-zeroes")
def test_write_zeroes_deallocates_the_drive(drive: Drive, gate: Gate, policy: Policy, stamps: Stamps) -> None:
    regions = drive.spread(24, blocks=8)
    stamps.write(*regions)

    seconds = probes.zero_and_deallocate_all(drive, policy.deadlines.trim)

    left = [region.lba for region in regions if any(drive.read(region.lba, region.blocks))]
    gate.none_of("ocp.zeroes_after_deallocation", [f"the blocks at LBA {lba} are not zero" for lba in left])
    gate.at_most("ocp.max_deallocation_time", seconds)


@pytest.mark.drive_state("filled")
@pytest.mark.cost(of=lambda keys, drive: drive.random_write(keys.duration, 0.5))
def test_io_time_at_queue_depth_1(drive: Drive, gate: Gate, policy: Policy) -> None:
    """A random mix; then the largest reads and writes, and flushes, one at a time."""
    trace = drive.run(RandomMix("4 KiB", queue_depth=1, duration=policy.of(Ocp).duration))
    gate.at_most("ocp.max_io_time", trace.max_latency)

    first = len(drive.commands())
    for region in drive.spread(4, blocks=drive.limits.transfer_blocks):
        drive.read(region.lba, region.blocks)
        drive.write(region.lba, drive.random.randbytes(region.size))
        drive.flush()
    gate.at_most("ocp.max_io_time", probes.slowest(drive.commands()[first:]))
