"""The figures of a data sheet: the usual ones are recorded, and the maker's claims are checked."""

from dataclasses import replace

import pytest

from ssdgate import (
    BenchError,
    Commands,
    Cost,
    Drive,
    Gate,
    Policy,
    RandomMix,
    RandomRead,
    RandomWrite,
    Record,
    SequentialRead,
    SequentialWrite,
    Together,
    Trace,
)
from ssdgate.extend import AssumedDrive, commands_needed

from . import Datasheet
from .claims import Claim

SATA_DEPTH = 32
LOADS = {
    "sequential_write": SequentialWrite("128 KiB"),
    "sequential_read": SequentialRead("128 KiB"),
    "random_write": RandomWrite("4 KiB"),
    "random_read": RandomRead("4 KiB"),
    "mixed": RandomMix("4 KiB", writes="30 %"),
}
STAYS_STEADY = pytest.mark.drive_state("steady", leaves="steady")
# Reads let a drive rest, so they follow all tests that need it steady.
AGED = pytest.mark.drive_state("aged", leaves="used")
STATES = {
    "sequential_write": pytest.mark.drive_state("erased"),
    "sequential_read": pytest.mark.drive_state("filled", leaves="filled"),
    "random_read": AGED,
}


def loads(*names: str) -> pytest.MarkDecorator:
    return pytest.mark.parametrize(
        "load", [pytest.param(it, marks=STATES.get(it, STAYS_STEADY)) for it in names]
    )


def cost(keys: Datasheet, drive: AssumedDrive, load: str = "random_write") -> Cost:
    if load == "sequential_write":
        return drive.sequential_write(keys.duration * drive.sequential_rate)
    return drive.random_write(keys.duration, {"random_write": 1, "mixed": 0.6}.get(load, 0))


def keep(gate: Gate, trace: Trace) -> None:
    """Without a claim, only a stall can fail."""
    for name, commands in (("read", trace.reads), ("write", trace.writes)):
        if commands.count:
            gate.record(f"datasheet.{name}_rate", commands.rate, "B/s")
            gate.record(f"datasheet.{name}_iops", commands.iops, "IOPS")
            gate.record(f"datasheet.{name}_latency", commands.mean_latency, "s", higher_is_better=False)
            gate.record(f"datasheet.{name}_latency_99", commands.percentile(99), "s", higher_is_better=False)
    gate.at_most("stalls.max_stall", trace.max_stall)


@loads(*LOADS)
@pytest.mark.cost(of=cost)
def test_corner(drive: Drive, gate: Gate, policy: Policy, load: str) -> None:
    rules = policy.of(Datasheet)
    depth = SATA_DEPTH if load.startswith("sequential") or drive.supports("sata") else rules.queue_depth

    keep(
        gate,
        drive.run(replace(LOADS[load], queue_depth=min(depth, rules.queue_depth)).lasting(rules.duration)),
    )


@loads("random_write", "random_read")
@pytest.mark.cost(of=cost)
def test_latency_at_depth_1(drive: Drive, gate: Gate, policy: Policy, load: str) -> None:
    keep(gate, drive.run(replace(LOADS[load], queue_depth=1).lasting(policy.of(Datasheet).duration)))


@STAYS_STEADY
@pytest.mark.cost(of=cost)
def test_read_latency_beside_a_writer(drive: Drive, gate: Gate, policy: Policy) -> None:
    """A read must wait for the flash that is being programmed or erased."""
    reader = RandomRead("4 KiB", queue_depth=1, duration=policy.of(Datasheet).duration)

    keep(gate, drive.run(Together(reader, RandomWrite("4 KiB", queue_depth=SATA_DEPTH - 1))))


def latency(commands: Commands, rank: str) -> tuple[float | None, str]:
    """With the remedy, where it was not measured."""
    if rank in ("mean", "max"):
        return commands.mean_latency if rank == "mean" else commands.max_latency, ""
    lack = (
        f"It needs {commands_needed(float(rank)):,} commands, and had {commands.count:,}. Raise the duration."
    )
    value = commands.percentile(float(rank))
    return value, lack if value is None else ""


@pytest.mark.drive_state(lambda claim: claim.needs, leaves=lambda claim: claim.leaves, whole_drive=True)
@pytest.mark.cost(
    of=lambda keys, drive, claim: Cost(
        (seconds := claim.duration or keys.duration)
        * claim.writes
        * (claim.bytes_per_s or drive.random_rate),
        seconds,
    )
)
@pytest.mark.for_each("claim", "datasheet.claim", may_be_empty=True)
def test_claim(drive: Drive, gate: Gate, policy: Policy, claim: Claim) -> None:
    if drive.supports("sata") and claim.jobs * claim.queue_depth > SATA_DEPTH:
        raise BenchError(
            f"SATA queues {SATA_DEPTH} commands, and the rest would wait in the host. Lower the depth."
        )

    trace = drive.run(claim.load(policy.of(Datasheet).duration))

    if claim.min_iops:
        gate.at_least("datasheet.min_iops", trace.mean_iops, limit=f"{claim.min_iops:.4f} IOPS")
    if claim.min_rate:
        gate.at_least("datasheet.min_rate", trace.mean_rate, limit=f"{claim.min_rate:.4f} B/s")
    sides = (("read", trace.reads, claim.max_read_latency), ("write", trace.writes, claim.max_write_latency))
    for name, commands, limits in sides:
        for rank, limit in limits.items():
            value, remedy = latency(commands, rank)
            gate.at_most(
                f"datasheet.max_{name}_latency[{rank}]", value, limit=f"{limit:.9f} s", detail=remedy
            )


@pytest.mark.opt_in("depth-sweep")
@loads("random_write", "mixed", "random_read")
@pytest.mark.cost(of=lambda keys, drive, load: sum((cost(keys, drive, load) for _ in keys.depths), Cost()))
def test_depth_sweep(drive: Drive, gate: Gate, policy: Policy, record: Record, load: str) -> None:
    """Past the depth at which IOPS stop rising, a deeper queue only adds latency."""
    rules = policy.of(Datasheet)
    depths = [each for each in rules.depths if each <= SATA_DEPTH or drive.supports("nvme")] or [SATA_DEPTH]
    lasting = LOADS[load].lasting(rules.duration)
    traces = [drive.run(replace(lasting, queue_depth=each, name=f"depth {each}")) for each in depths]

    points = [(it.mean_iops or 0, (it.mean_latency_s or 0) * 1e6) for it in traces]
    record.table(
        "By depth",
        ["Depth", "IOPS", "Mean latency, us"],
        [(at, *it) for at, it in zip(depths, points, strict=True)],
    )
    record.curve(
        "Latency against IOPS", *zip(*points, strict=True), x_label="IOPS", y_label="mean latency, us"
    )
    for depth, trace in zip(depths, traces, strict=True):
        gate.record(f"datasheet.iops[{depth}]", trace.mean_iops, "IOPS")
        gate.at_most("stalls.max_stall", trace.max_stall)
