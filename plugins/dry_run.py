"""`--dry-run`: the plan and its cost. No test runs."""

from collections.abc import Iterable, Mapping

from rich.console import Console

from ssdgate.capabilities import COUNTERS
from ssdgate.report.console import say
from ssdgate.report.wording import counted, describe_drive
from ssdgate.run.estimate import RANDOM_IOPS, SEQUENTIAL_BYTES_PER_S, Cost, Estimator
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
    estimator = Estimator(opened.policy, drive.capacity_bytes or 0, drive.interface)
    total, complete = Cost(), True
    for test, (cost, whole) in zip(runnable, estimator.of([(t.id, t.state) for t in runnable]), strict=True):
        total, complete = total + cost, complete and whole
        say(console, _line(cost, test.id + ("" if whole else " (preparation only: its own I/O is unknown)")))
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
    rate = show(SEQUENTIAL_BYTES_PER_S[drive.interface], "B/s")
    say(console, f"Estimated for {rate} in order and {show(RANDOM_IOPS, 'IOPS')} at random.")
    say(console, "Dry run: nothing was written or measured, and there is no verdict. The exit code is 3.")
