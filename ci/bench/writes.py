"""The bytes that a plan writes, against its tests, each prepared alone."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path


def _written(drive: str, *targets: str) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-m", "ssdgate", "run", *targets, f"--drive={drive}", f"--out={folder}"]
        subprocess.run([*line, "--seed=1"], stdout=subprocess.DEVNULL, check=True)
        tests = json.loads(Path(folder, "result.json").read_text())["tests"]
    return {test["id"]: test["written_bytes"] for test in tests if test["outcome"] == "pass"}


def measure(small: bool) -> Iterator[str]:
    drive = "sim:steady,capacity=1GB" if small else "sim:steady"
    two = ("stalls::test_first_io_after_idle", "stalls::test_whole_drive_trim")
    together = _written(drive, *(two if small else ["release"]))
    alone = sum(_written(drive, test)[test] for test in together)
    total = sum(together.values())
    yield f"together {total / 1e9:,.0f} GB, alone {alone / 1e9:,.0f} GB: {total / alone:.3f}"
