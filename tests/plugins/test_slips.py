"""Slips in a user's test or command line that must not end in a pass."""

import pytest

from ssdgate.errors import Refused
from ssdgate.policy import load


def test_a_misspelt_marker_is_refused(project):
    project.write("test_it.py", 'import pytest\n@pytest.mark.drive_sate("steady")\ndef test_it(drive): pass')
    project.gate("test_it.py").assert_refused("drive_sate", "Did you mean 'drive_state'")


def test_a_slip_in_one_test_is_inconclusive_and_the_others_go_on(project):
    project.write(
        "test_it.py",
        """
        from ssdgate import RandomRead
        def test_unit(drive, gate):
            gate.at_least("consistency.min_iops", drive.run(RandomRead(duration=2)).mean_rate)
        def test_side(drive, gate): gate.at_most("consistency.min_iops", 5)
        def test_key(drive, gate): gate.at_most("custom.boot.max_raed", 5)
        def test_sound(drive): drive.flush()
        """,
    )
    run = project.gate("test_it.py", "--set=custom.boot.max_read=1s")
    run.assert_verdict("inconclusive")
    assert run.outcomes == ["inconclusive"] * 3 + ["pass"]
    assert "a value in B/s" in run.test("test_unit")["reason"]
    assert "gate.at_least" in run.test("test_side")["reason"]
    assert "Did you mean 'custom.boot.max_read'? (test_it.py:6)" in run.test("test_key")["reason"]


def test_a_run_with_every_limit_off_measures_nothing(project):
    off = (f"--set=consistency.{key}=none" for key in ("min_iops", "max_stall", "max_latency"))
    project.gate("consistency", "--set=consistency.duration=5s", *off).assert_verdict("inconclusive")


def test_set_cannot_misspell_a_files_custom_key(tmp_path):
    (policy := tmp_path / "p.toml").write_text('[custom.boot]\nmax_read = "20 ms"')
    with pytest.raises(Refused, match="Did you mean 'max_read'"):
        load.load(str(policy), ["custom.boot.max_raed=1us"])
    assert load.load(str(policy), ["custom.boot.max_read=none"])["custom.boot.max_read"] is None


def test_checking_stamps_that_were_never_written_is_no_pass(project):
    project.write("test_it.py", 'def test_it(drive, gate, stamps): gate.none_of("m", stamps.mismatches())')
    project.gate("test_it.py").assert_verdict("inconclusive")


def test_a_fragment_of_a_log_is_no_pass(project):
    project.write("run_clat.1.log", "".join(f"{ms}, 90000, 1, 4096, 0\n" for ms in range(600)))
    assert project.ssdgate("analyze", "run_clat.1.log").code == 3


def test_a_warning_about_a_job_file_is_shown(project):
    project.write("job.fio", "[reads]\nrw=randread\nruntime=2\ntime_based\n; the end")
    assert "warning" in project.gate("job.fio").stderr
