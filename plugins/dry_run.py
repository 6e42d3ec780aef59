"""`--dry-run`: the plan and an estimate of its cost; real drives differ. No test runs."""

import math
from collections.abc import Iterable, Mapping

from rich.console import Console

from ssdgate.analysis.steady import WINDOW
from ssdgate.capabilities import COUNTERS
from ssdgate.drive.prepare import LATER_ROUND_SHARE, ROUND_SHARE, least_drive_writes
from ssdgate.fio.job_files import estimate
from ssdgate.policy.cost import AssumedDrive, Cost
from ssdgate.record.model import DriveResult
from ssdgate.report.console import say
from ssdgate.report.wording import counted, describe_drive
from ssdgate.run.open_drive import OpenDrive
from ssdgate.text import one_line
from ssdgate.units import show, show_clock
from ssdgate.workload.kinds import Region

from .collection import Selected
from .order import SERVES


def _preconditioning(drive: AssumedDrive, wanted: str | None, state: str | None, credit: float) -> Cost:
    """`credit` is what has been written at random since the fill."""

    def random_fills(count: float) -> Cost:
        return drive.random_write(count * drive.capacity / drive.random_rate)

    owed = least_drive_writes(drive.policy) - credit / drive.capacity
    if wanted in (None, "any", *SERVES.get(state or "", ())) or (wanted == "aged" and owed <= 0):
        return Cost()
    if wanted in ("steady", "aged") and state in ("filled", "used", "steady"):
        return random_fills(WINDOW * LATER_ROUND_SHARE if owed <= 0 else max(owed, WINDOW * ROUND_SHARE))
    cost = drive.erase if wanted == "erased" else drive.erase + drive.sequential_write(drive.capacity)
    return cost + random_fills(least_drive_writes(drive.policy)) if wanted in ("steady", "aged") else cost


def region_of(drive: DriveResult) -> Region | None:
    size, block = drive.capacity_bytes, drive.block_size
    return Region(0, size // block, block) if size and block else None


def _own_cost(test: Selected, drive: AssumedDrive, whole: Region | None) -> tuple[Cost, str]:
    """With a remark."""
    if test.job and whole:
        cost, read_bytes = estimate.cost(test.job.file.jobs, whole, drive)
        return cost, f" (and it reads {show(read_bytes, 'B')})" if read_bytes else ""
    if test.cost:
        return test.cost(drive), ""
    return Cost(), " (preconditioning only: its own I/O is unknown)"


def _line(cost: Cost, text: str) -> str:
    return one_line(f"{show(cost.written_bytes, 'B'):>9} {show_clock(cost.seconds):>10}  {text}")


def print_plan(
    console: Console, opened: OpenDrive, tests: Iterable[Selected], left_out: Mapping[str, str]
) -> None:
    interface, drive = opened.interface, opened.describe()
    say(console, f"{describe_drive(drive)}; policy {opened.policy.name}")
    say(console, f"{'Writes':>9} {'Time':>10}  Test")
    lacking = {test: set(test.requires) - interface.capabilities - set(COUNTERS) for test in tests}
    runnable = [test for test in lacking if not lacking[test]]
    assumed = AssumedDrive(opened.policy, drive.capacity_bytes or 0, drive.interface, opened.rates)
    total, state, credit = Cost(), None, 0.0
    for test in runnable:
        own, remark = _own_cost(test, assumed, region_of(drive))
        cost = _preconditioning(assumed, test.state, state, credit) + own
        total, state = total + cost, test.leaves
        is_worn = test.state in ("steady", "aged")
        credit = math.inf if is_worn else own.written_bytes if state == "used" else 0
        say(console, _line(cost, test.id + remark))
    extent = "in all" if all(test.cost or test.job for test in runnable) else "at least"
    say(console, _line(total, f"{extent}, for {counted(len(runnable), 'test')}"), "bold")
    endurance, written = opened.policy.endurance, total.written_bytes
    share = written / endurance.rated_bytes(assumed.capacity)
    rating = f"{share * 100:.3g} % of {'the rated' if endurance.rated_tbw else 'an assumed'} endurance"
    say(
        console,
        f"That is {written / assumed.capacity:.1f} drive writes, and {rating}.",
    )
    for test, capabilities in lacking.items():
        if capabilities:
            say(console, one_line(f"Unsupported: {test.id}: no {', '.join(sorted(capabilities))}"))
    for test_id, option in left_out.items():
        say(console, one_line(f"Left out: {test_id}: it needs {option}"))
    rate = show(assumed.sequential_rate, "B/s")
    source = f", from {opened.rates.source}" if opened.rates and opened.rates.source else ""
    say(console, f"Estimated for {rate} sequential and {show(assumed.random_iops, 'IOPS')} random{source}.")
    say(console, "Dry run: nothing was written or measured, and there is no verdict. The exit code is 3.")
