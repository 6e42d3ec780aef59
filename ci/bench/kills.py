"""SIGKILL at seeded moments, each followed by a resume, against an unbroken run."""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

SMALL = ("trim", "health", "--drive=sim:steady,capacity=1GB")
_PASSING = ("release", "powerloss", "endurance", "--drive=sim:steady,capacity=32GB")
_LOT = ("release", "--drive=sim:steady,capacity=32GB", "--drive=sim:lazy-gc,capacity=32GB")


def _start(*words: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen([sys.executable, "-m", "ssdgate", "run", *words], stdout=subprocess.DEVNULL)


def _outcomes(record: Any) -> list[tuple[str, str, str]]:
    return [(test["drive"], test["id"], test["outcome"]) for test in record["tests"]]


def _watch(process: "subprocess.Popen[bytes]", folder: Path, tests: int, problems: list[str]) -> None:
    """Reads the record as often as it can, until that many tests have begun or the run ends."""
    while process.poll() is None:
        if (folder / "result.json").exists():
            record = json.loads((folder / "result.json").read_text())
            begun = sum(outcome != "not-run" for *_, outcome in _outcomes(record))
            said_pass = "pass" in (record["verdict"], *(drive["verdict"] for drive in record["drives"]))
            if said_pass and (not record["finished"] or begun < len(record["tests"])):
                problems.append(f"the record said pass after {begun} tests")
            if begun >= tests:
                return
        time.sleep(0.005)


def survey(words: Sequence[str], moments: int) -> list[str]:
    """One run is killed and resumed again and again. Returns what went wrong."""
    problems: list[str] = []
    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        whole, broken = Path(scratch, "whole"), Path(scratch, "broken")
        code = _start(*words, "--seed=1", f"--out={whole}").wait()
        wanted = _outcomes(json.loads((whole / "result.json").read_text()))
        process = _start(*words, "--seed=1", f"--out={broken}")
        for tests in sorted(chance.sample(range(len(wanted) - 2), moments)):
            _watch(process, broken, tests, problems)
            time.sleep(chance.uniform(0, 0.02))
            if process.poll() is not None:
                problems.append(f"the run had ended with {process.returncode} before it was killed")
            process.kill()
            process.wait()
            written = (broken / "result.json").stat().st_mtime_ns
            process = _start(f"--resume={broken}")
            while process.poll() is None and (broken / "result.json").stat().st_mtime_ns == written:
                time.sleep(0.005)
        _watch(process, broken, len(wanted) + 1, problems)
        record = json.loads((broken / "result.json").read_text())
    problems += [
        f"{now} was {then[2]}" for then, now in zip(wanted, _outcomes(record), strict=True) if then != now
    ]
    if process.returncode != code:
        problems.append(f"it exited with {process.returncode}, not {code}")
    if not record["interruptions"]:
        problems.append("the record shows no interruption")
    return problems


def measure(small: bool) -> list[str]:
    cases = {"one drive": SMALL} if small else {"one drive": _PASSING, "a lot of two, one failing": _LOT}
    moments = 2 if small else 20
    return [
        f"{name}, {moments} kills: {'; '.join(survey(words, moments)) or 'the outcomes of an unbroken run'}"
        for name, words in cases.items()
    ]
