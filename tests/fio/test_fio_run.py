"""The runner's checks on fio, with a stand-in that misbehaves and counters in a plain folder."""

import json
import os
import signal
import sys

import pytest

from ci.bench._loop import loop_device, random_load
from ssdgate.errors import BenchError, DriveFailure
from ssdgate.fio.run import FioRun
from ssdgate.workload.load import ResolvedWorkload

MIB = 2**20
FAKE_FIO = """#!{python}
import os, sys
counters = os.open({stat!r}, os.O_WRONLY)
os.write(counters, b"0 0 0 0 0 0 %12d 0 0" % ({counted} // 512))
if {report!r}:
    open("fio.json", "w").write("a warning first\\n" + {report!r})
sys.exit({code})
"""


class Folder:
    path, max_depth, block_size, command_spans = "unused", 32, 512, ()

    def __init__(self, folder):
        self.counters = [folder]
        (folder / "stat").write_text(f"0 0 0 0 0 0 {0:12} 0 0")
        (folder / "inflight").write_text("0 0")

    def recovery_times(self):
        return []

    def require_present(self):
        pass


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(*, moved=MIB, counted=MIB, error=0, code=0, cpu=10, duration_s=None, report=True, verify=False):
        interface = {
            "total_ios": moved // 4096,
            "io_bytes": moved,
            "runtime": 500,
            "lat_ns": {"mean": 1, "max": 7e6},
        }
        job = {"error": error, "usr_cpu": cpu, "sys_cpu": 0, "read": {"total_ios": 0}, "write": interface}
        text = json.dumps({"jobs": [job]}, indent=1) if report else ""
        fio = tmp_path / "fio"
        stat = str(tmp_path / "stat")
        fio.write_text(
            FAKE_FIO.format(python=sys.executable, stat=stat, counted=counted, report=text, code=code)
        )
        fio.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
        load = ResolvedWorkload(
            "it", False, 0, 4096, 1, 1, 0, MIB, duration_s, None if duration_s else MIB, verify=verify
        )
        running = FioRun(load, Folder(tmp_path), tmp_path, 30)
        try:
            running.wait(60)
            return running.finish()
        finally:
            running.abort()

    return run


def test_an_honest_run_gives_a_trace(run):
    trace = run()
    assert (trace.written_bytes, trace.latency_peaks[0].latency_s, trace.host_paced) == (MIB, 0.007, False)


def test_a_busy_core_means_that_the_host_set_the_pace(run):
    assert run(cpu=95).host_paced


@pytest.mark.parametrize(
    ("behaviour", "error", "words"),
    [
        ({"report": False}, BenchError, "left no report"),
        ({"code": 1}, BenchError, "exit code 1"),
        ({"error": 22}, BenchError, "fio failed"),
        ({"error": 5}, DriveFailure, "I/O error"),
        ({"error": 95}, DriveFailure, "called the command invalid"),
        ({"moved": 0, "counted": 0}, BenchError, "moved no bytes"),
        ({"moved": MIB // 2, "counted": MIB // 2}, BenchError, "ended early"),
        ({"verify": True}, BenchError, "ended early"),
        ({"duration_s": 60}, BenchError, "ended early"),
        ({"counted": 0}, BenchError, "the kernel counted"),
        ({"counted": 2 * MIB}, BenchError, "the kernel counted"),
    ],
)
def test_exit_0_from_fio_is_not_enough(run, behaviour, error, words):
    with pytest.raises(error, match=words):
        run(**behaviour)


@pytest.mark.skipif(not os.access("/dev/loop-control", os.W_OK), reason="no loop devices")
@pytest.mark.parametrize("size", [{"seconds": 600}, {"ios": 10**9}, {}], ids=["timed", "sized", "open-ended"])
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL], ids=["term", "kill"])
def test_a_real_fio_that_another_program_stops_has_not_measured(size, stop):
    with loop_device() as loop, loop.running(random_load(**size)) as (running, _):
        running._fio.send_signal(stop)
        with pytest.raises(BenchError, match=r"fio (failed|ended early)"):
            running.wait(60)
        with pytest.raises(BenchError):
            running.finish()
