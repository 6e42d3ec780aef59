"""The host's end of the command channel, and the processes started through it."""

import codecs
import contextlib
import itertools
import json
import re
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ci.guest.errors import GuestError, GuestTimeout


@dataclass(frozen=True)
class Completed:
    returncode: int  # negative where a signal ended it
    output: str  # stdout and stderr


class Process:
    """A shell command in the guest. `pid` is the command's own where the shell has nothing left to do."""

    def __init__(self, channel: "Channel", job: int, command: str) -> None:
        self._channel = channel
        self._job = job
        self.command = command
        self.pid = 0
        self.output = ""
        self.returncode: int | None = None

    def wait(self, timeout: float | None = 120) -> Completed:
        """Past the deadline, kills the process group and raises."""
        if not self._channel.until(lambda: self.returncode is not None, timeout):
            self.signal(signal.SIGKILL, group=True)
            raise GuestTimeout(f"`{self.command}` did not end in {timeout} s. Its output:\n{self.output}")
        assert self.returncode is not None
        return Completed(self.returncode, self.output)

    def wait_for(self, pattern: str, timeout: float | None = 120) -> re.Match[str]:
        """The first match in the whole output, as soon as there is one."""
        regex = re.compile(pattern, re.MULTILINE)
        self._channel.until(lambda: self.returncode is not None or bool(regex.search(self.output)), timeout)
        if match := regex.search(self.output):
            return match
        missing = f"without printing {pattern!r}. Its output:\n{self.output}"
        if self.returncode is None:
            raise GuestTimeout(f"`{self.command}` ran for {timeout} s {missing}")
        raise GuestError(f"`{self.command}` exited {self.returncode} {missing}")

    def follow(self) -> Iterator[str]:
        """The output as it comes, until the process ends."""
        seen = 0

        def has_news() -> bool:
            return self.returncode is not None or len(self.output) > seen

        while self._channel.until(has_news, None) and (news := self.output[seen:]):
            seen += len(news)
            yield news

    def signal(self, number: int, *, group: bool = False) -> None:
        """`group` reaches the whole process group, as a terminal's Ctrl-C does."""
        self._channel.send(job=self._job, signal=int(number), group=group)


class Channel:
    def __init__(self, connection: socket.socket, console: Callable[[], str]) -> None:
        self._connection = connection
        self._console = console
        self._changed = threading.Condition()
        self._sending = threading.RLock()
        self._numbers = itertools.count()
        self._jobs: dict[int, tuple[Process, codecs.IncrementalDecoder]] = {}
        self._ready = False
        self._closed = False
        threading.Thread(target=self._listen, daemon=True).start()

    def wait_for_agent(self, timeout: float) -> None:
        if not self.until(lambda: self._ready, timeout):
            raise GuestTimeout(f"the guest did not boot in {timeout} s. Its console:\n{self._console()}")

    def start(self, command: str, script: str, env: dict[str, str], timeout: float = 60) -> Process:
        """Runs `script`; messages call it `command`."""
        job = next(self._numbers)
        process = Process(self, job, command)
        self._jobs[job] = process, codecs.getincrementaldecoder("utf-8")("replace")
        self.send(job=job, command=script, env=env)
        if not self.until(lambda: process.pid != 0, timeout):
            raise GuestTimeout(f"the guest did not answer in {timeout} s. Its console:\n{self._console()}")
        return process

    def send(self, **message: object) -> None:
        # A guest that is gone is reported, with its console, by the wait that follows.
        with self._sending, contextlib.suppress(OSError):
            self._connection.sendall(json.dumps(message).encode() + b"\n")

    def until(self, condition: Callable[[], bool], timeout: float | None) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or condition(), timeout)
            met = condition()
            if self._closed and not met:
                raise GuestError(f"the guest has stopped. Its console:\n{self._console()}")
            return met

    def _listen(self) -> None:
        try:
            with contextlib.suppress(OSError), self._connection.makefile("rb") as lines:
                for line in lines:
                    if line.endswith(b"\n"):
                        self._receive(line)
        finally:
            with self._changed:
                self._closed = True
                self._changed.notify_all()

    def _receive(self, line: bytes) -> None:
        message = json.loads(line)
        with self._changed:
            if message["event"] == "ready":
                self._ready = True
            else:
                process, decoder = self._jobs[message["job"]]
                if message["event"] == "started":
                    process.pid = message["pid"]
                elif message["event"] == "output":
                    process.output += decoder.decode(message["data"].encode("latin-1"))
                else:
                    process.returncode = message["returncode"]
            self._changed.notify_all()
