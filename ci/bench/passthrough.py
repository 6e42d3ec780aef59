"""One Identify through `drive.raw` in the guest, against the `nvme` or `sg_raw` line that replays it."""

import json
from collections.abc import Iterator

from ci.bench._spread import spread
from ci.guest.bench import Bench
from ci.guest.drives import default_drives
from ci.guest.machine import Guest

# Our side includes the guard, the trip to the I/O process and the command log; the tool's includes no shell.
_TEST = """
import json, shlex, subprocess, time

def seconds_each(act, times):
    start = time.perf_counter()
    for _ in range(times):
        act()
    return (time.perf_counter() - start) / times

def test_it(drive):
    if drive.supports("nvme"):
        ours = lambda: drive.raw.nvme_admin(0x06, cdw10=1, read=4096)
    else:
        ours = lambda: drive.raw.ata(0xEC, count=1, read=512)
    ours()
    log = drive._channel.evidence.folder / "commands.jsonl"
    line = shlex.split(json.loads(log.read_text().splitlines()[-1])["replay"])
    tool = lambda: subprocess.run(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    tool()
    rounds = []
    for _ in range({rounds}):
        timed = []
        whole = seconds_each(lambda: timed.append(ours().duration_s), 20 * {calls})
        rounds.append((whole, sum(timed) / len(timed), seconds_each(tool, {calls})))
    drive.note(json.dumps([line[0], rounds]))
"""


def report(bench: Bench, serial: str, rounds: int, calls: int) -> str:
    # A local folder, as on a bench: each write to the shared one is a trip to the host.
    name = bench.write_test(_TEST.format(rounds=rounds, calls=calls))
    out = f"/run/{name}.out"
    done = bench.guest.run(f"{bench.ssdgate} run {name} --drive {serial} --out {out}")
    if done.returncode:
        raise RuntimeError(done.output)
    (test,) = json.loads(bench.guest.run(f"cat {out}/result.json").output)["tests"]
    tool, times = json.loads(test["notes"][0])
    whole, timed, theirs = ([seconds * 1000 for seconds in side] for side in zip(*times, strict=True))
    sides = {"the whole call": whole, "the part that is timed as the drive's": timed}
    ours = (
        f"{name} {spread(side, '.2f')} ms, "
        f"{spread([slow / fast for fast, slow in zip(side, theirs, strict=True)], '.0f')} times faster"
        for name, side in sides.items()
    )
    return "; ".join([f"{tool} {spread(theirs, '.0f')} ms", *ours])


def measure(small: bool) -> Iterator[str]:
    with Guest(default_drives()) as guest:
        bench = Bench(guest)
        for serial in ("GUESTNVME", "GUESTSATA"):
            yield f"{serial}: {report(bench, serial, *((1, 1) if small else (9, 5)))}"
