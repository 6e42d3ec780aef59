import os
import subprocess
import time
from contextlib import ExitStack

from ssdgate.analysis.trace import Trace
from ssdgate.fio.cpu_wait import Contention


def test_a_process_that_shares_its_core_waits_and_one_that_sleeps_does_not():
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0))), "sh", "-c"]
    with ExitStack() as stack:
        watched = []
        for script in ("exec sleep 60", *["while :; do :; done"] * 3):
            process = stack.enter_context(subprocess.Popen([*pinned, script]))
            stack.callback(process.kill)
            watched.append(Contention(process.pid))
        for _ in range(2):
            time.sleep(0.3)
            for contention in watched:
                contention.sample()
    assert watched[0].share < 0.1 and watched[1].share > 0.4


def test_a_rate_missed_on_a_crowded_host_is_in_doubt():
    trace = Trace(
        iops=[10, 10], bytes_per_s=[1, 1], duration_s=2, cpu_share=0.2, cpu_wait_share=0.75, host_paced=True
    )
    assert "waited for a core 75" in trace.min_iops.failure_doubt
