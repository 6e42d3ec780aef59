"""Stalls that averages hide. Each test guards against a bug that a review or a field report found."""

import pytest

from ssdgate import Cost, Drive, Gate, Policy, RandomMix, RandomRead, RandomWrite, SequentialWrite, show

from .restored import restored_share

LOADS = {
    "sequential": SequentialWrite("128 KiB"),
    "random": RandomWrite("4 KiB"),
    "mixed": RandomMix("4 KiB", writes="30 %"),
}
MIB = 2**20
STAYS_STEADY = [
    pytest.mark.drive_state("steady", leaves="steady"),
    pytest.mark.cost(
        of=lambda keys, drive, load: drive.random_write(keys.duration, 0.6 if load == "mixed" else 1)
    ),
]


@pytest.mark.parametrize(
    "load",
    [
        pytest.param(
            "sequential",
            marks=[
                pytest.mark.drive_state("erased"),
                pytest.mark.cost(
                    of=lambda keys, drive: drive.sequential_write(keys.duration * drive.sequential_rate)
                ),
            ],
        ),
        pytest.param("random", marks=STAYS_STEADY),
        pytest.param("mixed", marks=STAYS_STEADY),
    ],
)
def test_recurring_stalls(drive: Drive, gate: Gate, policy: Policy, load: str) -> None:
    """The OCZ Vector 180 stopped its writes every 20 s to flush its map, under any load."""
    trace = drive.run(LOADS[load].lasting(policy.stalls.duration))

    gate.at_most("stalls.max_stall", trace.max_stall)
    gate.at_most("stalls.max_recurring_stall", trace.max_recurring_stall)
    gate.at_most("stalls.max_latency", trace.max_latency)


@pytest.mark.drive_state("steady", leaves="steady")
@pytest.mark.cost(of=lambda keys, drive: drive.random_write(keys.duration))
def test_polling_under_load(drive: Drive, gate: Gate, policy: Policy) -> None:
    """Reading a log hangs some drives."""
    writes = RandomWrite("4 KiB", duration=policy.stalls.duration / 2)
    unpolled = drive.run(writes)
    with drive.running(writes) as job:
        while not job.wait("1 s"):
            drive.logs.poll()

    polled = None if unpolled.max_stall is None else job.trace.max_stall
    allowed = (unpolled.max_stall or 0) + policy.stalls.polling_margin
    detail = f"Without polling the longest was {show(unpolled.max_stall, 's')}."
    gate.at_most("stalls.polling_margin", polled, limit=allowed, detail=detail)


@pytest.mark.drive_state("steady", leaves="steady")
@pytest.mark.cost(of=lambda keys, drive: drive.random_write(keys.duration / 4))
def test_flush_under_load(drive: Drive, gate: Gate, policy: Policy) -> None:
    """A database waits for every flush, however full the drive's cache is."""
    times = []
    with drive.running(RandomWrite("4 KiB", duration=policy.stalls.duration / 4)) as job:
        while not job.wait("0.5 s"):
            times.append(drive.flush())

    detail = f"It was the longest of {len(times)}."
    gate.at_most("stalls.max_flush_time", max(times, default=None), detail=detail)


@pytest.mark.drive_state("steady", leaves="used")
@pytest.mark.requires("trim")
@pytest.mark.parametrize("load", ["writes", "reads"])
@pytest.mark.cost(
    of=lambda keys, drive, load: drive.random_write(keys.after_trim * 4 / 3, 1 if load == "writes" else 0)
)
def test_io_during_a_large_trim(drive: Drive, gate: Gate, policy: Policy, load: str) -> None:
    """All I/O of the Vector 180 hung while it trimmed, at about 4 GB/s."""
    kind = RandomWrite if load == "writes" else RandomRead
    start = "50 %" if load == "writes" else "75 %"
    trimmed = drive.region(start, size=min(policy.stalls.trim_size, drive.capacity // 4))

    with drive.running(kind("4 KiB", span="50 %")) as job:
        drive.sleep(policy.stalls.after_trim / 3)
        seconds = drive.trim(trimmed)
        drive.sleep(policy.stalls.after_trim)

    gate.at_most("stalls.max_trim_stall", job.trace.max_stall)
    gate.at_least("stalls.min_trim_rate", trimmed.size / seconds)


@pytest.mark.drive_state("steady", leaves="used")
@pytest.mark.cost(of=lambda keys, drive: drive.random_write(keys.duration / 2) + Cost(seconds=keys.idle))
def test_recovery_after_idle(drive: Drive, gate: Gate, policy: Policy) -> None:
    """The Plextor M5M ran its garbage collection only when it had to, or when idle."""
    writes = RandomWrite("4 KiB", duration=policy.stalls.duration / 4)
    before = drive.run(writes, judged=False)
    drive.sleep(policy.stalls.idle)
    after = drive.run(writes)

    drive.note(f"Before the idle time it wrote at {show(before.mean_iops, 'IOPS')}.")
    gate.at_least("stalls.min_recovered_iops", after.mean_iops)


@pytest.mark.drive_state("filled", leaves="filled")
@pytest.mark.cost(of=lambda keys, drive: Cost(seconds=sum(keys.idle_gaps)))
def test_first_io_after_idle(drive: Drive, gate: Gate, policy: Policy) -> None:
    """Some drives are slow to leave their deepest power state, or never do."""
    latencies = {}
    for gap in policy.stalls.idle_gaps:
        drive.sleep(gap)
        latencies[gap] = drive.block_layer.time_read(drive.random.randrange(drive.identity.blocks))

    worst = max(latencies, key=latencies.__getitem__)
    drive.note("; ".join(f"after {show(gap, 's')}: {show(took, 's')}" for gap, took in latencies.items()))
    detail = f"It followed {show(worst, 's')} of idle."
    gate.at_most("stalls.max_wake_latency", latencies[worst], detail=detail)


@pytest.mark.drive_state("filled", leaves="written")
@pytest.mark.requires("trim", "discard")
@pytest.mark.cost(
    of=lambda keys, drive: Cost(keys.after_trim * drive.sequential_rate * 2 / 3, keys.after_trim * 4 / 3)
)
def test_file_copy_after_a_large_delete(drive: Drive, gate: Gate, policy: Policy) -> None:
    """How the Vector 180's slow TRIM was first seen: a copy stopped after 10 GB had been deleted."""
    copied = min(1024 * MIB, drive.capacity // 10)
    with drive.file_system() as files:
        files.reserve("large", min(policy.stalls.delete_size, drive.capacity // 3))
        files.write("source", copied)
        files.reserve("copy", copied)
        with drive.running(files.copying("source", "copy")) as job:
            drive.sleep(policy.stalls.after_trim / 3)
            files.delete("large")
            drive.sleep(policy.stalls.after_trim)

    gate.at_most("stalls.max_trim_stall", job.trace.max_stall)


@pytest.mark.drive_state("written")
@pytest.mark.requires("trim")
@pytest.mark.cost(of=lambda keys, drive: drive.random_write(keys.after_trim))
def test_whole_drive_trim(drive: Drive, gate: Gate, policy: Policy) -> None:
    """A quick format took the Vector 180 one to four minutes."""
    seconds = drive.trim(drive.region())
    after = drive.run(RandomMix("4 KiB", writes="50 %", duration=policy.stalls.after_trim))

    gate.at_most("stalls.max_whole_trim_time", seconds)
    gate.at_most("stalls.max_trim_stall", after.max_stall)
    gate.at_most("stalls.max_latency", after.max_latency)


@pytest.mark.drive_state("erased", leaves="filled")
@pytest.mark.requires("trim")
@pytest.mark.cost(
    of=lambda keys, drive: drive.sequential_write(2 * drive.capacity) + drive.random_write(keys.wear_down)
)
def test_trim_restores_speed(drive: Drive, gate: Gate, policy: Policy) -> None:
    """As it did on the Corsair Neutron XT, after random writes had worn its speed down."""
    fresh = drive.run(SequentialWrite("128 KiB", name="fresh pass"), judged=False)
    drive.run(RandomWrite("4 KiB", duration=policy.stalls.wear_down), judged=False)
    drive.trim(drive.region())
    drive.sleep(policy.stalls.after_trim)
    restored = drive.run(SequentialWrite("128 KiB", name="pass after TRIM"))

    share = restored_share(fresh, restored, policy.stalls.min_restored_rate)
    gate.at_least("stalls.min_restored_rate", share)
