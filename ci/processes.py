"""A process and all that it has started. As a program, it prints their peak memory once PID ends."""

import contextlib
import re
import sys
import time
from pathlib import Path


def family(pid: int) -> list[int]:
    """Parents come before their children."""
    parents = {}
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):
            parents[int(status.parent.name)] = int(status.read_text().rpartition(")")[2].split()[1])
    members = [pid]
    for member in members:
        members += [child for child, parent in parents.items() if parent == member]
    return members


def memory_of(pid: int) -> int:
    """In bytes, with shared pages divided among those that share them. 0 once it has ended."""
    try:
        found = re.search(r"^Pss: +(\d+) kB", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)
    except OSError:
        return 0
    return int(found[1]) * 1024 if found else 0


def memory_of_family(pid: int) -> int:
    return sum(map(memory_of, family(pid)))


if __name__ == "__main__":
    peak = 0
    while size := memory_of_family(int(sys.argv[1])):
        peak = max(peak, size)
        time.sleep(1)
    print(peak)
