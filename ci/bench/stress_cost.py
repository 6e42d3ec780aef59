"""What the plans write, what `stress` and `sequences` add to `release`, and the memory of those two."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

_OTHER_SUITES = (
    "integrity",
    "erase",
    "trim",
    "health",
    "slc",
    "thermal",
    "consistency",
    "datasheet",
    "stalls",
)


def _run(capacity: str, *words: str) -> tuple[float, float, int]:
    """The time on the drive's clock, the bytes written, and the peak memory in KiB."""
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-m", "ssdgate", "run", *words, f"--drive=sim:steady,capacity={capacity}"]
        with subprocess.Popen([*line, f"--out={folder}", "--seed=1"], stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{' '.join(line)} did not pass")
        tests = json.loads(Path(folder, "result.json").read_text())["tests"]
    seconds, written = (sum(test[name] or 0 for test in tests) for name in ("duration_s", "written_bytes"))
    return seconds, written, usage.ru_maxrss


def measure(small: bool) -> Iterator[str]:
    if not small:
        (now_s, now, _), (before_s, _, _) = _run("2TB", "release"), _run("2TB", *_OTHER_SUITES)
        yield f"release at 2 TB: {now_s / 3600:.2f} h against {before_s / 3600:.2f} h: {now_s / before_s:.3f}"
        night_s, night, _ = _run("2TB", "nightly")
        yield f"drive writes: release {now / 2e12:.2f}; nightly {night / 2e12:.2f}, in {night_s / 3600:.2f} h"
    suites, commands = (["sequences"], 300) if small else (["sequences", "stress"], 10_000)
    usual = _run("256GB", *suites, f"--set=sequences.commands={commands}")[2]
    huge = _run("60TB", *suites, f"--set=sequences.commands={commands}")[2]
    # The simulator sends 2,000 commands at once, and then 20 a second.
    longer = (f"--set=sequences.commands={10 * commands}", "--set=stress.duration=45min")
    long = _run("256GB", *suites, *longer)[2]
    yield f"peak memory {usual / 1024:.0f} MiB; at 60 TB {huge / usual:.2f} times that"
    yield f"at ten times the commands {long / usual:.2f} times that"
