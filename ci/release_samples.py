"""`python -m ci.release_samples` keeps this release's runs and public surface under tests/released/.

A new release starts from a copy of the last one's policy, bench file and user's tests.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from ci import surface
from ssdgate.report import manifest

RELEASED = Path(__file__).parents[1] / "tests/released"
_INPUTS = ("policy.toml", "bench.toml", "job.fio", "clones.fio", "user_plan.py")
_NEUTRAL = b"/srv/bench/project"
_PLAN = ("consistency", "pts::test_latency", "powerloss::test_cuts_after_a_flush")
# Each has its exit code and its words. SATA, so that the erase leaves a password journal.
_RUNS = {
    "passed": (0, "consistency", "--drive=sim:steady,capacity=1GB,interface=sata"),
    "failed": (1, *_PLAN, "--drive=sim:lazy-gc,capacity=1GB,interface=sata", "--baseline=passed"),
    "jobs": (0, "job.fio", "clones.fio", "--drive=sim:steady,capacity=1GB"),
    "interrupted": (3, "user_plan.py", "--bench=bench.toml", "--drive=sim:steady,capacity=1GB"),
}


def newest() -> Path:
    return max(RELEASED.glob("[0-9]*"), key=lambda each: list(map(int, each.name.split("."))))


def _make_neutral(run: Path) -> None:
    """Without the megabytes that nothing reads back, and without the paths of the machine that made it."""
    for path in [*run.glob("report.html"), *run.rglob("payloads.bin")]:
        path.unlink()
    for path in filter(Path.is_file, run.rglob("*")):
        content = path.read_bytes().replace(bytes(run.parent), _NEUTRAL)
        for private in (RELEASED.parents[1], Path(sys.prefix), Path(sys.base_prefix), Path.home()):
            if bytes(private) + b"/" in content:
                sys.exit(f"{path} names {private}. Keep that out of the record.")
        path.write_bytes(content)
    if manifest.read(run):
        manifest.write(run)


def _write(inputs: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch).resolve()
        for name in _INPUTS:
            shutil.copy(inputs / name, project)
        (project / "crash").touch()
        for name, (code, *words) in _RUNS.items():
            line = ["run", *map(str, words), "--policy=policy.toml", "--seed=1", f"--out={name}"]
            done = subprocess.run(
                [sys.executable, "-m", "ssdgate", *line], cwd=project, capture_output=True, text=True
            )
            if done.returncode != code:
                sys.exit(f"{name} exited with {done.returncode}, not {code}:\n{done.stdout}{done.stderr}")
            _make_neutral(project / name)
        (project / "probes").mkdir()
        (project / "surface.txt").write_text("\n".join(surface.lines(project / "probes")) + "\n")
        for name in _RUNS:
            shutil.rmtree(folder / name, ignore_errors=True)
            shutil.copytree(project / name, folder / name)
        for name in (*_INPUTS, "surface.txt"):
            shutil.copy(project / name, folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m ci.release_samples", description=__doc__)
    parser.add_argument("--overwrite", action="store_true", help="for a release that is not yet published")
    overwrite = parser.parse_args().overwrite
    folder = RELEASED / ".".join(metadata.version("pytest-ssdgate").split(".")[:2])
    if folder.exists() and not overwrite:
        sys.exit(f"{folder} exists, and is a promise once published. Before that, give --overwrite.")
    _write(newest(), folder)


if __name__ == "__main__":
    main()
