"""Markers, and results that a test asserts."""

from tests.support import SMALL


def test_every_opt_in_counts_and_for_each_takes_a_custom_key(project):
    project.write("policy.toml", "[custom.mine]\ndepths = [1, 8]\n")
    project.write(
        "test_it.py",
        """
        import pytest

        @pytest.mark.opt_in("firmware")
        @pytest.mark.opt_in("sanitize")
        def test_needs_two(drive): drive.flush()

        @pytest.mark.for_each("depth", "custom.mine.depths")
        def test_each(drive, depth): drive.read(0, depth)
        """,
    )
    run = project.gate("test_it.py", "--policy=policy.toml")
    run.assert_verdict("pass")
    names = [test["id"].partition("::")[2] for test in run.record["tests"]]
    assert names == ["test_each[depth=1]", "test_each[depth=8]"]


def test_a_failed_self_test_and_a_refused_command_are_not_true(project):
    project.write(
        "test_it.py",
        """
        def test_assert(drive): assert drive.self_test()
        def test_gate(drive, gate): gate.that("x", drive.self_test())
        def test_reply(drive): assert drive.raw.nvme_admin(0x70, check=False)
        def test_success(drive): assert drive.raw.nvme_io(0x00)
        """,
    )
    assert project.gate("test_it.py", drive=f"{SMALL},fault=self-test-fails").outcomes == [
        *["fail"] * 3,
        "pass",
    ]
