"""What the kernel logs about one drive."""

import os
import re
import time
from collections.abc import Iterable

from ssdgate.errors import Refused

_MARK = "ssdgate: watching"


class KernelLog:
    def __init__(self, names: Iterable[str]) -> None:
        self.watch(names)
        self._messages: list[tuple[float, str]] = []
        self._offset_s = 0.0
        self._marks: dict[str, float] = {}
        try:
            self._descriptor = os.open("/dev/kmsg", os.O_RDWR | os.O_NONBLOCK)
        except OSError as error:
            raise Refused(
                f"cannot open /dev/kmsg: {error.strerror}. Without the kernel log a reset would go unseen. "
                "Run as root, or pass /dev/kmsg into the container."
            ) from None
        os.lseek(self._descriptor, 0, os.SEEK_END)

    def watch(self, names: Iterable[str]) -> None:
        self._about_us = re.compile(rf"(?<![\w:])(?:{'|'.join(map(re.escape, names))})(?!\w)")

    def set_clock(self) -> None:
        """The log's clock drifts from ours over days; a line of our own shows by how much."""
        now = time.monotonic()
        mark = f"{_MARK} from {now:.6f}"
        self._marks[mark] = now
        try:
            os.write(self._descriptor, f"<7>{mark}\n".encode())
        except OSError:
            del self._marks[mark]

    def messages(self) -> list[tuple[float, str]]:
        while True:
            try:
                record = os.read(self._descriptor, 8192).decode(errors="replace")
            except BrokenPipeError:
                continue  # the ring overran; the next read resumes at its oldest line
            except BlockingIOError:
                return self._messages
            header, _, body = record.partition(";")
            logged_s, text = int(header.split(",")[2]) / 1e6, body.partition("\n")[0]
            if text in self._marks:
                self._offset_s = self._marks.pop(text) - logged_s
            elif self._about_us.search(text):
                self._messages.append((logged_s + self._offset_s, text))

    def close(self) -> None:
        os.close(self._descriptor)
