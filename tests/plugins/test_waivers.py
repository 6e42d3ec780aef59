import pytest

from ssdgate.errors import Refused
from ssdgate.policy.load import load

TESTS = """
    from ssdgate.errors import DriveLost
    def test_slow(drive, gate): gate.at_most("stalls.max_stall", 3)
    def test_fixed(drive, gate): gate.at_most("stalls.max_trim_stall", 0)
    def test_assert(drive): assert drive.read(0) == b""
    def test_doubtful(drive, gate):
        gate.at_most("stalls.max_stall", 3)
        gate.at_most("stalls.max_stall", None)
    def test_hang(drive): raise DriveLost("hung")
"""


def waiver(what, firmware="STEADY"):
    return f'[[waiver]]\nmodel = "*simulated*"\nfirmware = "{firmware}"\n{what}\nreason = "bug 17"\n'


def run_with(project, policy, selection):
    project.write("test_it.py", TESTS)
    project.write("p.toml", policy)
    return project.gate("test_it.py", "--policy=p.toml", "--", "-k", selection)


def test_a_waived_failure_passes_and_shows(project):
    policy = waiver('check = "stalls.max_stall"') + waiver('check = "stalls.max_trim_stall"')
    run = run_with(project, policy + waiver('test = "*::test_assert"'), "slow or fixed or assert")
    run.assert_verdict("pass")
    assert [(test["outcome"], test["waived"]) for test in run.record["tests"]] == [
        ("fail", True),
        ("pass", False),
        ("fail", True),
    ]
    assert run.test("test_slow")["checks"][0]["waiver"] == "bug 17"
    assert [use["needed"] for use in run.record["waivers"]] == [True, False, True]
    assert "Waived: stalls.max_stall: bug 17" in run.stdout and "not needed" in run.stdout


@pytest.mark.parametrize(
    ("policy", "selection", "verdict"),
    [
        (waiver('check = "stalls.max_stall"', firmware="1.02"), "slow", "fail"),
        (waiver('check = "*"'), "assert", "fail"),
        (waiver('test = "*"'), "hang", "fail"),
        (waiver('test = "*"'), "doubtful", "inconclusive"),
    ],
    ids=["other firmware", "no check", "a hang", "not measured"],
)
def test_what_a_waiver_does_not_cover(project, policy, selection, verdict):
    run_with(project, policy, selection).assert_verdict(verdict)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[waiver]]\nmodel = "X"\ncheck = "a"', "reason: it is missing"),
        ('[[waiver]]\nmodel = "X"\nreason = "a"', "a check or a test"),
        (waiver('check = "a"\nfirmwear = "b"'), "Did you mean 'firmware'"),
    ],
)
def test_an_incomplete_waiver_is_refused(tmp_path, text, cause):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(Refused, match=cause):
        load(str(tmp_path / "p.toml"))
