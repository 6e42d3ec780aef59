"""The `release` plan on every profile under both policies: its verdict, the reason, and its time."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

FULL = "consistency::test_sustained_random_write[spare=0%]"
RECURRING = "stalls::test_recurring_stalls[sequential]"
LARGE_TRIM = "stalls::test_io_during_a_large_trim[writes]"


class Cell(NamedTuple):
    profile: str
    policy: str
    test: str
    """The one that decides."""
    check: str | None
    """It must fail in that test. None: the whole run must pass."""


CELLS = (
    Cell("steady", "client", FULL, None),
    Cell("steady", "datacenter", FULL, None),
    Cell("active-gc", "client", FULL, None),
    Cell("active-gc", "datacenter", FULL, "consistency.min_consistency"),
    Cell("bursty-gc", "client", FULL, None),
    Cell("bursty-gc", "datacenter", FULL, "consistency.min_consistency"),
    Cell("lazy-gc", "client", FULL, "consistency.max_stall"),
    Cell("lazy-gc", "datacenter", FULL, "consistency.max_stall"),
    Cell("hitching", "client", RECURRING, "stalls.max_recurring_stall"),
    Cell("hitching", "datacenter", RECURRING, "stalls.max_recurring_stall"),
    Cell("slow-trim", "client", LARGE_TRIM, "stalls.max_trim_stall"),
    Cell("slow-trim", "datacenter", LARGE_TRIM, "stalls.max_trim_stall"),
)


def run(cell: Cell, target: str = "release", options: str = "") -> str:
    """Raises on a wrong verdict, and on a right one for the wrong reason."""
    words = [target, "--drive", f"sim:{cell.profile}{options}", "--policy", cell.policy]
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        done = subprocess.run(
            [sys.executable, "-m", "ssdgate", "run", *words], cwd=folder, capture_output=True, text=True
        )
        seconds = time.monotonic() - start
        if done.returncode != (1 if cell.check else 0):
            raise RuntimeError(f"{' '.join(words)} exited with {done.returncode}: {done.stdout}{done.stderr}")
        (record,) = Path(folder).glob("runs/[0-9]*/result.json")
        tests = json.loads(record.read_text())["tests"]
    broken = {
        (test["id"], check["name"]) for test in tests for check in test["checks"] if check["passed"] is False
    }
    if cell.check and (cell.test, cell.check) not in broken:
        raise RuntimeError(f"{' '.join(words)} failed, but not {cell.check} in {cell.test}: {done.stdout}")
    verdict = f"fail ({', '.join(sorted({check for _, check in broken}))})" if cell.check else "pass"
    return f"{' '.join(words)}: {seconds:.1f} s, {verdict}"


def measure(small: bool) -> Iterator[str]:
    if small:
        yield run(CELLS[-1], LARGE_TRIM.partition("[")[0], ",capacity=8GB")
    else:
        yield from map(run, CELLS)
