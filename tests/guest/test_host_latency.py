"""fio counts a pause of its own as the latency of the I/O that it had sent."""

import pytest

from ci.guest.bench import FIO, WRITING

PAUSE_S = 1


@pytest.mark.sweep
def test_a_pause_of_fio_fails_no_percentile(bench):
    own = bench.write_test("""
def test_it(drive, gate):
    trace = drive.run(RandomWrite(duration=20))
    gate.at_most("slowest", trace.latency_percentiles[99.99], limit="700 ms")
""")
    run = bench.gate("GUESTNVME", own).wait_for(WRITING)
    for _ in range(2):  # one may find fio with nothing in flight
        bench.pause_program(FIO, PAUSE_S)
    assert run.wait().code == 3, run.output
    check = run.test()["checks"][0]
    assert (check["name"], check["passed"], check["value"] > 0.9 * PAUSE_S) == ("slowest", None, True)
    assert "The host paused" in check["detail"] or "The host set the pace" in check["detail"]
