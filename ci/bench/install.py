"""A wheel, an sdist and a git URL, each in a clean environment, do the main jobs outside the checkout.

It tries the oldest and the newest `python3.N` on PATH, or of those that SSDGATE_PYTHONS lists, with colons.
"""

import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from ci.bench._packages import Environment, Packages, built, run

_OLDEST_PYTHON = (3, 10)
_MAPPED = ("plugins", "fixtures", "suites")
_SHORT = ("--set=consistency.duration=20s", "--set=consistency.spare=0%")
_USER_TEST = """\
import os
import signal

from ssdgate import Drive, Gate, RandomWrite, Trace


def test_writes(drive: Drive, gate: Gate) -> None:
    if os.path.exists("crash"):
        os.remove("crash")
        os.kill(os.getpid(), signal.SIGKILL)
    trace: Trace = drive.run(RandomWrite("4 KiB", duration="2 s"))
    gate.at_most("stalls.max_stall", trace.max_stall)


def slips(drive: Drive) -> None:
    # To --strict, an ignore that is not needed is an error: these pass only if mypy sees the types.
    drive.read("0")  # type: ignore[arg-type]
    drive.identity.serail  # type: ignore[attr-defined]
    RandomWrite(queue_depth="deep")  # type: ignore[arg-type]
"""
# Their types take most of mypy's time, and the file above meets none of them.
_QUICK_MYPY = """\
[mypy]
[mypy-numpy.*,scipy.*,rich.*,pydantic.*,pydantic_core.*]
follow_imports = skip
follow_imports_for_stubs = True
"""


def _pythons() -> list[str]:
    """The oldest first."""
    listed = os.environ.get("SSDGATE_PYTHONS")
    on_path = (path for folder in os.get_exec_path() for path in Path(folder).glob("python3.*"))
    named = [sys.executable, *(str(path) for path in on_path if re.fullmatch(r"python3\.\d+", path.name))]
    found = {}
    for python in listed.split(os.pathsep) if listed else named:
        # A version manager's shim may be there and not run.
        asked = subprocess.run([python, "-V"], capture_output=True, text=True, check=bool(listed))
        if match := re.match(r"Python (\d+)\.(\d+)", asked.stdout):
            found[int(match[1]), int(match[2])] = python
    return [found[version] for version in sorted(found) if version >= _OLDEST_PYTHON]


def _require_same(what: str, held: set[str], wanted: set[str]) -> None:
    if held != wanted:
        raise RuntimeError(f"{what} lacks {sorted(wanted - held)}, and has stray {sorted(held - wanted)}")


def _contents(packages: Packages) -> str:
    tracked = set(run("git", "ls-files", "-z", folder=packages.clone).split("\0")) - {"", ".gitignore"}
    with tarfile.open(packages.sdist) as sdist:
        sources = {member.name.partition("/")[2] for member in sdist if member.isfile()}
    _require_same("the sdist", {name for name in sources if ".egg-info/" not in name}, tracked | {"PKG-INFO"})
    with zipfile.ZipFile(packages.wheel) as wheel:
        installed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    code = {name for name in tracked if name.startswith("ssdgate/")}
    code |= {f"ssdgate/{name}" for name in tracked if name.partition("/")[0] in _MAPPED}
    _require_same("the wheel", installed, code)
    sizes = [f"{path.stat().st_size / 1e3:,.0f} kB" for path in (packages.sdist, packages.wheel)]
    return f"sdist: {len(sources)} files, {sizes[0]}; wheel: {len(installed)} files, {sizes[1]}; none stray"


def _jobs(environment: Environment, folder: Path, small: bool) -> None:
    def gate(out: str, verdict: str, *words: str | Path) -> None:
        run(*words, folder=folder, code=("pass", "fail").index(verdict))
        record = json.loads((folder / out / "result.json").read_text())
        if record["verdict"] != verdict or not (folder / out / "report.html").is_file():
            raise RuntimeError(f"{out} has no report, or the verdict {record['verdict']}")

    ssdgate = environment.bin / "ssdgate"
    consistency = [str(ssdgate), "run", "consistency", *(_SHORT if small else ())]
    lazy, steady = (
        f"--drive=sim:{profile}{',capacity=1GB' if small else ''}" for profile in ("lazy-gc", "steady")
    )
    (folder / "test_ours.py").write_text(_USER_TEST)
    gate("bad", "fail", *consistency, lazy, "--out=bad")
    if "Plotly" not in (folder / "bad/report.html").read_text():
        raise RuntimeError("the report has no plots")
    gate("plain", "pass", environment.python, "-m", "pytest", "test_ours.py", steady, "--out=plain")
    if small:
        return
    gate("good", "pass", *consistency, steady, "--out=good")
    gate("lot", "pass", ssdgate, "run", "test_ours.py", f"{steady},seed=1", f"{steady},seed=2", "--out=lot")
    (folder / "crash").touch()
    run(ssdgate, "run", "test_ours.py", steady, "--out=crashed", folder=folder, code=3)
    gate("crashed", "pass", ssdgate, "run", "--resume=crashed")
    # Only these two use scipy and polars.
    run(ssdgate, "compare", "--baseline=good", "bad", folder=folder, code=1)
    (folder / "job_clat.1.log").write_text("".join(f"{ms}, 90000, 1, 4096, 0\n" for ms in range(1, 9000)))
    run(ssdgate, "analyze", "job_clat.1.log", "--set=consistency.min_iops=5000", folder=folder, code=1)


def _types(environment: Environment, folder: Path, small: bool) -> str:
    (folder / "mypy.ini").write_text(_QUICK_MYPY if small else "[mypy]\n")
    mypy = (sys.executable, "-m", "mypy", "--strict", "--cache-dir", os.devnull)
    run(*mypy, "--python-executable", environment.python, "test_ours.py", folder=folder)
    return "mypy --strict sees the installed types"


def _cases(packages: Packages) -> Iterator[tuple[str, str, str, list[str]]]:
    """Each has its name, the interpreter, what is installed, and the versions that are pinned."""
    pythons = _pythons()
    oldest, newest = pythons[0], pythons[-1]
    lowest = [each.replace(">=", "==") for each in packages.requires if "extra ==" not in each]
    old_pytest = [each for each in lowest if each.startswith("pytest==")]
    wheel = str(packages.wheel)
    yield "wheel, every dependency at its lowest", oldest, wheel, lowest
    for name, source in (
        ("wheel", wheel),
        ("sdist", str(packages.sdist)),
        ("git URL", f"git+{packages.clone.as_uri()}"),
    ):
        yield name, newest, source, []
        yield name, oldest, source, old_pytest
    yield "wheel", newest, wheel, old_pytest
    yield "wheel", oldest, wheel, []


def measure(small: bool) -> Iterator[str]:
    packages = built()
    yield _contents(packages)
    cases = [("wheel", sys.executable, "", [])] if small else list(_cases(packages))
    for number, (name, python, source, pins) in enumerate(cases):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            if small:
                environment = packages.borrowing(folder / ".venv")
            else:
                environment = Environment(folder / ".venv", python)
                environment.install(source, *pins)
            _jobs(environment, folder, small)
            versions = f"{run(environment.python, '-V').strip()}, pytest {environment.version('pytest')}"
            yield f"{name}; {versions}, pytest-xdist {environment.version('pytest-xdist')}: works"
            if not number:
                yield _types(environment, folder, small)
