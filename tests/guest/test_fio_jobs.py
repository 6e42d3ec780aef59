"""A user's job file, through real fio and the kernel's counters."""

import pytest

JOB = """
[global]
ioengine=libaio
size=${SIZE}
filename=/dev/none
include tuning.inc
[mixed sizes]
rw=randwrite
bssplit=4k/50:64k/50
iodepth=4
time_based
ramp_time=1
runtime=2
[trimmer]
rw=randtrim
bs=64k
offset=50%
rate_iops=5
runtime=1
[thinker]
stonewall
startdelay=5
rw=randread
thinktime=300ms
time_based
runtime=2
[checked]
stonewall
rw=write
bs=64k
size=1m
verify=crc32c
[only trims]
stonewall
rw=trim
bs=1m
[backwards]
stonewall
rw=read:-8k
size=1m
[by turns]
stonewall
rw=trimwrite
bs=64k
size=1m
"""


@pytest.mark.timing
def test_a_job_file_with_a_ramp_pauses_and_trims(bench):
    (bench.guest.shared / "bug.fio").write_text(JOB)
    (bench.guest.shared / "tuning.inc").write_text("cpumask=1\nprioclass=2\n")
    limits = ("stalls.max_stall=1s", "stalls.max_recurring_stall=1s")
    run = bench.gate("GUESTNVME", "bug.fio --job-var=SIZE=8m", *limits).wait()
    assert run.code == 0, run.output
    test = run.test("bug.fio::test_job")
    assert test["metrics"]["mean_iops"] > 0
    assert sum(gap["cause"] == "host" and gap["length_s"] > 0.25 for gap in test["stalls"]) <= 1
