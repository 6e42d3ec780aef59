"""All that users may rely on, one item to a line. A later release may only add to it.

It learns them as a user would, from the installed command and its output, so it runs on any release:
`PYTHON ci/surface.py CHECKOUT` prints those of the release that PYTHON has installed.
"""

import csv
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).parents[1]
Command = Callable[..., tuple[int, str]]
"""Runs `ssdgate WORDS` in the working folder. Returns its exit code and its output."""

_SUITES_ON_REQUEST = "ocp, host-idle-recovery, cross-stimulus-recovery"
_SHORT = f"""\
    plan.include=[{_SUITES_ON_REQUEST}]; integrity.verify_size=1MiB; consistency.duration=10s
    stalls.duration=4s; stalls.after_trim=1s; stalls.wear_down=2s; stalls.idle=1s; ocp.duration=2s
    firmware.around_activation=1s; powerloss.cuts=1; powerloss.span=256KiB; endurance.amount=10MB
    endurance.rounds=1; pts.cell_duration=1s; pts.precondition=0.1; pts.read_percents=[]; pts.max_rounds=5
    pts.round_interval=1s; pts.idle_cycles=1; pts.cross_sequential=2s; pts.cross_random=1s"""
_IMAGES = ("--firmware=new.bin", "--previous-firmware=old.bin", "--expect-firmware=2.0")
_DRIVES = (
    "sim:steady,capacity=256MB",
    "sim:lazy-gc,interface=sata,capacity=256MB,seed=3",
    "sim:steady,capacity=4TB,fault=lost-write",
)
# Their keys are data, not fields.
_TABLES = re.compile(r"(^\.policy|\.(labels|left_out|cells|during|identify|latency_percentiles_s|settings))$")


def _fields(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _fields(each, f"{path}[]")
    elif isinstance(value, dict) and not _TABLES.search(path):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from _fields(inner, f"{path}.{key}")


def _keys(schema: dict[str, Any], path: str = "") -> Iterator[str]:
    for key, inner in schema.get("items", schema).get("properties", {}).items():
        yield f"key {path}{key}"
        yield from _keys(inner, f"{path}{key}.")


def _commands(ssdgate: Command) -> Iterator[str]:
    for command in re.findall(r"^    (\w+)", ssdgate("--help")[1], re.MULTILINE):
        yield f"command {command}"
        flags = re.findall(r"^  (--[\w-]+)", ssdgate(command, "--help")[1], re.MULTILINE)
        yield from (f"command {command} {flag}" for flag in flags)
    yield f"exit {ssdgate('run', '--drive=sim:none')[0]} refused"


def _record(ssdgate: Command, out: Path, *words: str) -> tuple[Any, list[str]]:
    code, said = ssdgate("run", *words, "--seed=1", f"--out={out.name}")
    if not (out / "result.json").exists():
        return {"policy": {}, "tests": [], "drives": []}, [f"no record of {words}: {said}"]
    record = json.loads((out / "result.json").read_text())
    return record, [f"exit {code} {record['verdict']}", *(f"json result {each}" for each in _fields(record))]


def _suites(ssdgate: Command, folder: Path) -> Iterator[str]:
    for plan in ("smoke", "release", "qualification"):
        code, listing = ssdgate("run", plan, "--drive=sim:steady", "--dry-run", _IMAGES[0])
        yield f"target {plan}" if code == 3 else listing
        yield from (f"plan {plan} {test}" for test in re.findall(r"\w+::[^\s:]+", listing))
    settings = [f"--set={setting.strip()}" for setting in re.split(r"[;\n]", _SHORT)]
    for name, drive in zip(("nvme", "sata"), _DRIVES, strict=False):
        record, found = _record(
            ssdgate, folder / name, "qualification", f"--drive={drive}", *settings, *_IMAGES
        )
        yield from found
        yield from (f"serial {drive} {each['serial']}" for each in record["drives"])
        for test in record["tests"]:
            yield from (f"target {test['suite']}", f"test {test['id']}")
            yield from (f"check {test['id']} {each['name']}" for each in (*test["checks"], *test["figures"]))


def _policies(ssdgate: Command, folder: Path, checkout: Path) -> Iterator[str]:
    schema = json.loads((checkout / "docs/schemas/policy.json").read_text())
    yield from (*_keys(schema), *_keys(schema["$defs"]["pts-limits"], "pts.PROFILE."))
    tests = {"client": "probe.py", "datacenter": "integrity::test_overwrite", "ocp": "probe.py::test_nothing"}
    for (name, test), drive in zip(tests.items(), (_DRIVES[0], _DRIVES[2], _DRIVES[0]), strict=True):
        record, found = _record(ssdgate, folder / name, test, f"--drive={drive}", f"--policy={name}")
        yield from (*found, f"policy {name}")
        yield from (f"serial {drive} {each['serial']}" for each in record["drives"])
        for table, keys in record["policy"].items():
            if isinstance(keys, dict):
                yield from (f"limit {name} {table}.{key} {json.dumps(value)}" for key, value in keys.items())
            elif isinstance(keys, list):
                yield from (f"limit {name} {table} {json.dumps(entry)}" for entry in keys)
    yield from (folder / "probed.txt").read_text().splitlines()


def _outputs(ssdgate: Command, folder: Path) -> Iterator[str]:
    lot = [f"--drive={_DRIVES[0]},seed={seed}" for seed in (1, 2, 3)]
    yield from _record(ssdgate, folder / "base", "integrity::test_overwrite", lot[0])[1]
    yield from _record(ssdgate, folder / "lot", "integrity::test_overwrite", *lot, "--baseline=base")[1]
    with (folder / "nvme/results.csv").open(encoding="utf-8-sig") as file:
        yield from (f"csv {number} {column}" for number, column in enumerate(next(csv.reader(file)), 1))
    (folder / "a_clat.1.log").write_text(
        "".join(f"{at}, 900, 1, 4096, 0\n" for at in range(3000) if at % 999 < 899)
    )
    for command, *words in (
        ("analyze", "a_clat.1.log"),
        ("health", f"--drive={_DRIVES[0]},fault=low-spare"),
        ("health", f"--drive={_DRIVES[1]}"),
        ("compare", "--baseline=nvme", "nvme"),
    ):
        answer = json.loads(ssdgate(command, *words, "--json")[1])
        yield from (f"json {command} {field}" for field in _fields(answer))


def _command_in(folder: Path) -> Command:
    def ssdgate(*words: str) -> tuple[int, str]:
        done = subprocess.run(
            [sys.executable, "-m", "ssdgate", *words], cwd=folder, capture_output=True, text=True
        )
        return done.returncode, done.stdout or done.stderr

    return ssdgate


def lines(folder: Path, ssdgate: Command | None = None, checkout: Path = CHECKOUT) -> list[str]:
    """`folder` is empty, and takes the runs."""
    ssdgate = ssdgate or _command_in(folder)
    shutil.copy(Path(__file__).with_name("surface_probe.py"), folder / "probe.py")
    for name, revision in (("new.bin", "2.0"), ("old.bin", "0.9")):
        image = f'profile = "steady"\nrevision = "{revision}"\n'.encode()
        (folder / name).write_bytes(image.ljust(8192, b"\0"))
    parts = (_suites(ssdgate, folder), _policies(ssdgate, folder, checkout), _outputs(ssdgate, folder))
    return sorted({*_commands(ssdgate), *(line for part in parts for line in part)})


def _takes_every_call(old: str, new: str) -> bool:
    def read(parameters: str) -> tuple[list[str], set[str], set[str]]:
        """The positional ones, all, and the required ones."""
        words = parameters.removesuffix(")").split(", ") if parameters != ")" else []
        names = [word.removesuffix("=...") for word in words]
        star = next((at for at, name in enumerate(names) if name.startswith("*")), len(names))
        ordered = [name for name in names[: star + 1] if name != "*"]
        return ordered, set(names) - {"*"}, {word for word in words if word.isidentifier()}

    (old_order, old_all, old_required), (order, known, required) = read(old), read(new)
    return order[: len(old_order)] == old_order and known >= old_all and required <= old_required


def broken(promised: Iterable[str], now: Iterable[str]) -> list[str]:
    """The promised lines that no longer hold. A function may gain optional parameters."""
    now = set(now)
    present = {name: rest for name, _, rest in (line.partition("(") for line in now)}

    def holds(name: str, _: str, old: str) -> bool:
        is_call = not name.startswith("hook")  # a hook's caller must pass every parameter
        return bool(is_call and old and (new := present.get(name)) and _takes_every_call(old, new))

    return [line for line in promised if line not in now and not holds(*line.partition("("))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(*lines(Path(scratch), checkout=Path(sys.argv[1])), sep="\n")
