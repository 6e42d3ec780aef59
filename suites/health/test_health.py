"""SMART tells the truth, and the drive is well by its own account."""

import pytest

from ssdgate import Cost, Drive, Gate, Policy, SequentialRead, SequentialWrite

from .counters import counter_error

pytestmark = [pytest.mark.drive_state("any"), pytest.mark.cost(Cost(written_bytes=2**20, seconds=2))]

LEAST_BYTES = 32 * 2**20
LEAST_UNITS = 16


@pytest.mark.parametrize(
    "direction",
    [
        pytest.param("written", marks=pytest.mark.requires("write-counter")),
        pytest.param("read", marks=pytest.mark.requires("read-counter")),
    ],
)
def test_counter_moves_by_what_was_sent(drive: Drive, gate: Gate, policy: Policy, direction: str) -> None:
    unit = drive.health().counter_unit_bytes or 1
    kind = SequentialWrite if direction == "written" else SequentialRead
    workload = kind("128 KiB", amount=max(LEAST_BYTES, LEAST_UNITS * unit))

    error, detail = counter_error(drive, f"host_{direction}_bytes", workload, unit, policy.health.counter_lag)

    gate.at_most("health.max_counter_error", error, detail=detail)


@pytest.mark.drive_state("any", all_namespaces=True)
@pytest.mark.requires("wear-counter")
def test_wear_never_falls(drive: Drive, gate: Gate) -> None:
    """Not over writes, nor over a reset."""
    readings = [drive.health().wear_used_percent]
    drive.fill(drive.region(size=LEAST_BYTES))
    readings.append(drive.health().wear_used_percent)
    drive.reset()
    readings.append(drive.health().wear_used_percent)

    known = [reading for reading in readings if reading is not None]
    rises = known == sorted(known) if known == readings else None
    gate.that("health.wear_never_falls", rises, f"the wear used read {readings} percent")


def test_within_its_own_thresholds(drive: Drive, gate: Gate) -> None:
    health = drive.health()
    gate.none_of("health.critical_warnings", health.critical_warnings)
    if health.spare_threshold_percent is not None:
        gate.at_least("health.spare_percent", health.spare_percent, limit=health.spare_threshold_percent)
    if health.temperature_limit_c is not None:
        gate.at_most("health.temperature", health.temperature_c, limit=f"{health.temperature_limit_c} C")


@pytest.mark.requires("self-test")
@pytest.mark.cost(Cost(seconds=120))
def test_short_self_test_passes(drive: Drive, gate: Gate) -> None:
    result = drive.self_test()
    gate.that("health.self_test", result.passed, f"the self-test ended as: {result.words}")


@pytest.mark.parametrize(
    "log",
    [
        pytest.param("errors", marks=pytest.mark.requires("error-log")),
        pytest.param("firmware_slots", marks=pytest.mark.requires("firmware-slots")),
        pytest.param("device_statistics", marks=pytest.mark.requires("device-statistics")),
        pytest.param("ocp", marks=pytest.mark.requires("ocp")),
        pytest.param("telemetry", marks=pytest.mark.requires("telemetry")),
    ],
)
def test_advertised_log_can_be_read(drive: Drive, log: str) -> None:
    """Some drives advertise a log and then refuse it, or hang on it. Either fails the test."""
    getattr(drive.logs, log)()


@pytest.mark.opt_in("whole-error-log")
@pytest.mark.requires("nvme")
def test_whole_error_log_can_be_read(drive: Drive) -> None:
    """In one command. More than 4 KiB at once has crashed some drives, and their hosts."""
    drive.logs.errors(whole=True)
