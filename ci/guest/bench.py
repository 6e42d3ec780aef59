"""Runs ssdgate in a guest and reads its record, for tests and benchmarks."""

import itertools
import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ci.guest.channel import Process
from ci.guest.machine import Guest

_WARM = Path(__file__).with_name("warm.py")
_PATIENCE_S = 400
WRITING = r"random write, [\d,]+ IOPS"
"""Matches the progress line that follows the first second of random writes."""
# For `pgrep -f`. The brackets keep a pattern from matching the shell that holds it.
FIO, WITNESS = "^[^ ]*fio ", "ssdgate.fio.witness.process.mai[n]"
WHOLE_RUN = f"{FIO}|{WITNESS}|ssdgate.backends.linux.io_process.mai[n]|warm.py serv[e]"
_UNTIL_TOLD = """
import os, time

def test_it(drive):
    {first}
    with drive.running(RandomWrite()):
        while not os.path.exists(__file__ + ".stop"):
            drive.sleep(1)
"""


@dataclass
class Run:
    process: Process
    folder: Path
    code: int | None = None
    output: str = ""

    def wait_for(self, pattern: str) -> "Run":
        self.process.wait_for(pattern, _PATIENCE_S)
        return self

    def wait(self, timeout: float = _PATIENCE_S) -> "Run":
        done = self.process.wait(timeout)
        self.code, self.output = done.returncode, done.output
        return self

    @property
    def record(self) -> Any:
        return json.loads((self.folder / "result.json").read_text())

    def test(self, part_of_id: str = "") -> Any:
        return next(test for test in self.record["tests"] if part_of_id in test["id"])

    def evidence(self, part_of_id: str = "") -> Path:
        return self.folder / str(self.test(part_of_id)["evidence"])

    def origin_s(self) -> float:
        """The zero of the first workload's trace, on the guest's monotonic clock."""
        lines = min(self.evidence().glob("*/witness.jsonl")).read_text().splitlines()
        return next(float(event["start"]) for event in map(json.loads, lines) if "start" in event)


class Bench:
    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        self._numbers = itertools.count(1)
        guest.start(f"python -I {shlex.quote(str(_WARM))} serve").wait_for("warm", _PATIENCE_S)
        self.ssdgate = f"exec python -I -S {shlex.quote(str(_WARM))} call"

    def start(self, words: str, *settings: str, program: str = "") -> Run:
        """`ssdgate run WORDS`, with a `--set` for each setting and a new folder."""
        out = f"run-{next(self._numbers)}"
        sets = shlex.join(f"--set={setting}" for setting in settings)
        process = self.guest.start(f"{program or self.ssdgate} run --out {out} {sets} {words}")
        return Run(process, self.guest.shared / out)

    def gate(self, serial: str, targets: str, *settings: str, program: str = "") -> Run:
        return self.start(f"--drive {serial} --allow-erase {serial} {targets}", *settings, program=program)

    def write_test(self, body: str) -> str:
        """Returns the name of a new test file."""
        name = f"test_own_{next(self._numbers)}.py"
        (self.guest.shared / name).write_text(f"import pytest\nfrom ssdgate import *\n{body}")
        return name

    @contextmanager
    def writing(self, serial: str, first: str = "") -> Iterator[Run]:
        """Random writes for as long as the block lasts. `first` is code for the test to begin with."""
        name = self.write_test(_UNTIL_TOLD.format(first=first))
        run = self.gate(serial, name).wait_for(WRITING)
        try:
            yield run
        finally:
            (self.guest.shared / f"{name}.stop").touch()
            run.wait()

    def pause_program(self, pattern: str, seconds: float) -> tuple[float, float]:
        """Returns when it began and ended, on the guest's monotonic clock."""
        now = "read -r now _ < /proc/uptime; echo $now"
        pause = f"{now}; kill -STOP $p; sleep {seconds}; kill -CONT $p; {now}"
        start, end = self.guest.run(f"p=$(pgrep -f {shlex.quote(pattern)}); {pause}").output.split()
        return float(start), float(end)
