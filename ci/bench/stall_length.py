"""The length of a stall as listed, against the known pause of the guest's storage."""

import statistics
import time
from collections.abc import Iterator

from ci.guest.bench import WRITING, Bench
from ci.guest.drives import default_drives
from ci.guest.machine import Guest

_BETWEEN_S = 1.2


def errors_s(bench: Bench, serial: str, lengths: list[float]) -> list[float | None]:
    """Listed minus known, for each pause; None for one that was not listed as the drive's."""
    duration = sum(lengths) + _BETWEEN_S * len(lengths) + 3
    run = bench.gate(
        serial, bench.write_test(f"def test_it(drive): drive.run(RandomWrite(duration={duration}))")
    )
    run.wait_for(WRITING)
    pauses = []
    for length in lengths:
        pauses.append((time.monotonic(), bench.guest.storage(serial).pause(length)))
        time.sleep(_BETWEEN_S)
    stalls = [stall for stall in run.wait().test()["stalls"] if stall["cause"] == "drive"]
    # The longest pause ties the host's clock to the trace's.
    longest = max(stalls, key=lambda stall: stall["length_s"])
    zero = max(pauses, key=lambda pause: pause[1])[0] - longest["start_s"]
    found = [[s for s in stalls if abs(zero + s["start_s"] - start) < 0.1] for start, _ in pauses]
    return [
        near[0]["length_s"] - length if near else None
        for near, (_, length) in zip(found, pauses, strict=True)
    ]


def report(bench: Bench, serial: str, count: int, longest_s: float) -> str:
    lengths = [0.15 * (longest_s / 0.15) ** (index / (count - 1)) for index in range(count)]
    listed = [abs(error) * 1000 for error in errors_s(bench, serial, lengths) if error is not None]
    close = sum(error <= 10 for error in listed)
    return (
        f"{serial}: {len(listed)} of {count} pauses listed, {close} within 10 ms; "
        f"error: median {statistics.median(listed):.1f} ms, worst {max(listed):.1f} ms"
    )


def measure(small: bool) -> Iterator[str]:
    with Guest(default_drives()) as guest:
        bench = Bench(guest)
        for serial in ("GUESTNVME", "GUESTSATA"):
            yield report(bench, serial, *((2, 0.5) if small else (20, 5)))
