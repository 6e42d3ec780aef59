"""How much of its time fio spent waiting for a CPU that others were using."""

import time
from pathlib import Path


class Contention:
    """Several fios that share a full host each show little CPU use, and never sleep."""

    def __init__(self, pid: int) -> None:
        self._threads = Path(f"/proc/{pid}/task")
        self._first: dict[str, tuple[float, float]] = {}
        self._shares: dict[str, float] = {}

    def sample(self) -> None:
        for thread in self._threads.glob("*"):
            try:
                waited_s, now = int((thread / "schedstat").read_text().split()[1]) / 1e9, time.monotonic()
            except (OSError, IndexError):
                continue  # it has ended, or the kernel keeps no such account
            since, waited_before_s = self._first.setdefault(thread.name, (now, waited_s))
            if now > since:
                self._shares[thread.name] = (waited_s - waited_before_s) / (now - since)

    @property
    def share(self) -> float:
        """Of the thread that waited most."""
        return max(self._shares.values(), default=0.0)
