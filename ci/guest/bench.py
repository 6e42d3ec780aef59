"""Runs ssdgate in a guest and reads its record, for tests and benchmarks."""

import itertools
import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ci.guest.channel import Process
from ci.guest.machine import Guest

_WARM = Path(__file__).with_name("warm.py")
_PATIENCE_S = 400
WRITING = r"random write, [\d,]+ IOPS"
"""Matches the progress line that follows the first second of random writes."""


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

    def pause_program(self, pattern: str, seconds: float) -> None:
        find = f"p=$(pgrep -f {shlex.quote(pattern)} | grep -vx $$)"
        self.guest.run(f"{find}; kill -STOP $p; sleep {seconds}; kill -CONT $p")
