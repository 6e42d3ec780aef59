"""What the installed plugin adds to a pytest run that names no drive: one empty test, whole process."""

import re
import resource
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from ci.bench._packages import Environment, built, run

_ROUNDS = 60
_RATIOS = (
    ("the plugin, against its dependencies alone", "plugin", "dependencies"),
    ("the dependencies (pytest-xdist), against pytest alone", "dependencies", "pytest"),
    ("both, against pytest alone", "plugin", "pytest"),
)


def _processor_s() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _time(line: list[str], folder: Path) -> dict[str, float]:
    wall, processor = time.perf_counter(), _processor_s()
    run(*line, folder=folder)
    return {"wall": time.perf_counter() - wall, "CPU": _processor_s() - processor}


def _instructions(line: list[str], folder: Path) -> int:
    counts = folder / ".counts"
    counter = ("valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts}")
    run("env", "PYTHONHASHSEED=0", *counter, *line, folder=folder)
    return int(re.findall(r"^summary: (\d+)", counts.read_text(), re.MULTILINE)[0])


def _sides(home: Path) -> dict[str, Environment]:
    packages = built()
    sides = {name: Environment(home / name) for name in ("pytest", "dependencies")}
    sides["pytest"].borrow(["pytest"])
    sides["dependencies"].borrow(packages.requires)
    return sides | {"plugin": packages.borrowing(home / "plugin")}


def measure(small: bool) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "project")
        folder.mkdir()
        (folder / "test_nothing.py").write_text("def test_nothing():\n    pass\n")
        lines = {name: [str(side.python), "-m", "pytest"] for name, side in _sides(Path(scratch)).items()}
        for name, line in lines.items():  # also writes the bytecode
            if ("ssdgate" in run(*line, folder=folder).partition("plugins:")[2]) != (name == "plugin"):
                raise RuntimeError(f"the side {name!r} has the wrong plugins")
        rounds = [
            {name: _time(lines[name], folder) for name in sorted(lines, reverse=bool(number % 2))}
            for number in range(2 if small else _ROUNDS)
        ]
        counts = not small and shutil.which("valgrind")
        instructions = {name: _instructions(line, folder) for name, line in lines.items() if counts}
    yield f"pytest alone: {statistics.median(each['pytest']['CPU'] for each in rounds):.3f} s of CPU"
    for words, side, base in _RATIOS:
        figures = [f"instructions {instructions[side] / instructions[base]:.3f}"] if counts else []
        for clock in ("CPU", "wall"):
            ratios = [each[side][clock] / each[base][clock] for each in rounds]
            low, median, high = statistics.quantiles(ratios, method="inclusive")
            figures.append(f"{clock} {median:.3f} (quartiles {low:.3f} to {high:.3f})")
        yield f"{words}: {'; '.join(figures)}"
