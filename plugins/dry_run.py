"""`--dry-run`: the plan and its cost. No test runs."""

from collections.abc import Iterable, Mapping

from rich.console import Console

from ssdgate.capabilities import COUNTERS
from ssdgate.policy.cost import AssumedDrive, Cost
from ssdgate.report.console import say
from ssdgate.report.wording import counted, describe_drive
from ssdgate.run.estimate import estimate
from ssdgate.run.open_drive import OpenDrive
from ssdgate.text import one_line
from ssdgate.units import show, show_clock

from .collection import Selected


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
    assumed = AssumedDrive(opened.policy, drive.capacity_bytes or 0, drive.interface)
    costs = list(estimate(assumed, [(test.state, test.leaves, test.cost) for test in runnable]))
    total, complete = sum(costs, Cost()), all(test.cost for test in runnable)
    for test, cost in zip(runnable, costs, strict=True):
        unknown = "" if test.cost else " (preconditioning only: its own I/O is unknown)"
        say(console, _line(cost, test.id + unknown))
    say(
        console,
        _line(
            total,
            f"{'in all' if complete else 'at least'}, for {counted(len(runnable), 'test')}",
        ),
        "bold",
    )
    for test, capabilities in lacking.items():
        if capabilities:
            say(console, one_line(f"Unsupported: {test.id}: no {', '.join(sorted(capabilities))}"))
    for test_id, option in left_out.items():
        say(console, one_line(f"Left out: {test_id}: it needs {option}"))
    rate = show(assumed.sequential_rate, "B/s")
    say(console, f"Estimated for {rate} sequential and {show(assumed.random_iops, 'IOPS')} random.")
    say(console, "Dry run: nothing was written or measured, and there is no verdict. The exit code is 3.")
