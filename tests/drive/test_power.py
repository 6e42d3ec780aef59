"""The switch: which one is used, whose fault a bad cut is, and that the power always comes back."""

import json
import os
import signal
import time

import pytest

from ssdgate.bench.switches import CommandSwitch
from ssdgate.drive.power import Power
from ssdgate.errors import BenchError, DriveLost, Forbidden, Refused
from ssdgate.policy import load
from ssdgate.suites.powerloss.cuts import Cuts
from ssdgate.suites.powerloss.journal import read_journal
from ssdgate.workload.kinds import RandomWrite
from tests.drive.test_checked import checked_of
from tests.suites.running import open_drive, run_test
from tests.support import SERIAL

IDLE = "powerloss::test_cuts_after_a_flush"
WRITES = "powerloss::test_cuts_during_writes"
SHORT = ("powerloss.span=256KiB", "powerloss.cuts=1", "powerloss.leave_deadline=20ms")


class Wired:
    """A plugin's switch, wired to a simulated drive. A way that is given replaces the sound one."""

    def __init__(self, backend, **ways):
        self.thrown, self._own, self._ways = [], backend.own_switch, ways

    def _throw(self, way):
        self.thrown.append(way)
        self._ways.get(way, getattr(self._own, way))()

    def off(self):
        self._throw("off")

    def on(self):
        self._throw("on")


def jam():
    raise OSError("relay jammed")


@pytest.fixture
def opened(tmp_path):
    with open_drive(tmp_path, "seed=0", *SHORT) as opened:
        yield opened


def power_of(rig, switch=None, *settings):
    return Power(rig.drive, rig.channel, switch or rig.backend.own_switch, load.load(None, settings))


@pytest.mark.parametrize("name", [IDLE, WRITES])
def test_a_switch_that_cuts_nothing_is_the_fault_of_the_bench(opened, name):
    switch = Wired(opened.channel.backend, off=lambda: None)
    result = run_test(opened, name, switch)
    assert result.outcome == "inconclusive" and "cut nothing" in result.reason
    assert switch.thrown == ["off", "on"]
    assert run_test(opened, IDLE).outcome == "pass"


@pytest.mark.parametrize("way", ["off", "on"])
def test_a_switch_that_fails_does_not_blame_the_drive(opened, way):
    switch = Wired(opened.channel.backend, **{way: jam})
    result = run_test(opened, IDLE, switch)
    assert result.outcome == "inconclusive" and f"switch {way}: OSError: relay jammed" in result.reason
    assert switch.thrown == ["off", "on"]
    assert bool(opened.channel.lost) == (way == "on")


def test_a_switch_that_cuts_and_then_fails_leaves_the_drive_usable(opened):
    backend = opened.channel.backend
    switch = Wired(backend, off=lambda: (backend.own_switch.off(), backend.sleep(1), jam()))
    assert run_test(opened, IDLE, switch).outcome == "inconclusive"
    assert run_test(opened, IDLE).outcome == "pass"


def test_a_drive_that_returns_while_switched_off_was_only_reset(opened, monkeypatch):
    listed = iter([False, True])
    monkeypatch.setattr(opened.channel.backend, "is_listed", lambda: next(listed))
    result = run_test(opened, IDLE)
    assert result.outcome == "inconclusive" and "came back while" in result.reason


def test_a_silent_drive_that_stays_listed_is_no_confirmed_cut(opened, monkeypatch):
    monkeypatch.setattr(opened.channel.backend, "is_listed", lambda: True)
    result = run_test(opened, IDLE)
    assert result.outcome == "inconclusive" and "unconfirmed" in result.reason


def test_a_slow_switch_cannot_hide_a_slow_drive(opened):
    backend = opened.channel.backend
    switch = Wired(backend, on=lambda: (backend.own_switch.on(), backend.sleep(40)))
    result = run_test(opened, IDLE, switch)
    assert result.outcome == "inconclusive" and "may have been too slow" in result.reason


def test_writes_go_on_while_the_switch_acts(new_rig):
    rig, written = new_rig(), []

    def off():
        while len(written) < 5:
            time.sleep(0.001)
        rig.backend.own_switch.off()

    power = power_of(rig, Wired(rig.backend, off=off), "powerloss.switch_deadline=20s")
    assert power.cycle(lambda: written.append(rig.drive.write(0, bytes(512)))) == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("way", ["off", "on"])
def test_ctrl_c_leaves_the_power_on(new_rig, way):
    rig, done = new_rig(), []

    def interrupted():
        time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(0.05)
        done.append(list(switch.thrown))

    switch = Wired(rig.backend, **{way: interrupted})
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            power_of(rig, switch).cycle()
    finally:
        signal.signal(signal.SIGINT, previous)
    assert switch.thrown == ["off", "on"] and done[0][-1] == way
    assert isinstance(rig.channel.lost, BenchError)


@pytest.mark.parametrize("rights", [{"erase": ()}, {"erase": (f"{SERIAL}:1",), "namespaces": (1, 2)}])
def test_a_cut_needs_permission_for_every_namespace(new_rig, rights):
    rig = new_rig(**rights)
    switch = Wired(rig.backend)
    with pytest.raises(Forbidden, match="--allow-erase"):
        power_of(rig, switch).cycle()
    assert switch.thrown == []


def test_nothing_is_written_to_another_drive_in_its_place(new_rig):
    rig = new_rig()

    def swap():
        rig.backend.own_switch.on()
        rig.backend.serial = "ANOTHER"
        rig.backend.received.clear()

    with pytest.raises(DriveLost, match="ANOTHER"):
        power_of(rig, Wired(rig.backend, on=swap)).cycle()
    with pytest.raises(DriveLost):
        rig.drive.write(0, bytes(512))
    assert len(rig.backend.received) == 1


def test_a_cut_beside_a_workload_is_refused(new_rig):
    rig = new_rig()
    with rig.drive.running(RandomWrite()), pytest.raises(Refused, match="during="):
        power_of(rig).cycle()


def test_a_caller_that_sends_nothing_still_gets_its_cut(new_rig):
    assert power_of(new_rig("sim:steady,capacity=1GB,interface=sata")).cycle(lambda: None) > 0


@pytest.mark.parametrize(
    ("off", "words"),
    [
        (("sh", "-c", "echo no outlet $SSDGATE_SERIAL >&2; exit 4"), "exited with 4: no outlet SIM"),
        (("sleep", "60"), "did not end within 500 ms"),
        (("true",), "cut nothing"),
    ],
    ids=["fails", "hangs", "idle"],
)
def test_commands_come_before_a_plugin_and_are_always_switched_on(tmp_path, off, words):
    with open_drive(tmp_path, "seed=0", *SHORT, "powerloss.switch_deadline=0.5s") as opened:
        opened.switch = CommandSwitch(
            "SIM1", {"off": off, "on": ("touch", str(tmp_path / "is on; $HOME"))}, 0.5
        )
        result = run_test(opened, IDLE, Wired(opened.channel.backend))
    assert result.outcome == "inconclusive" and words in result.reason
    assert (tmp_path / "is on; $HOME").exists()


def test_a_plugin_must_return_a_switch(opened):
    result = run_test(opened, IDLE, "outlet 3")
    assert result.outcome == "inconclusive" and "lacks off() or on()" in result.reason


def test_the_hook_and_a_bench_without_a_switch(project):
    project.write(
        "conftest.py",
        """
        import ssdgate.backends.sim.backend

        ssdgate.backends.sim.backend.SimBackend.own_switch = property(lambda _: None, lambda *_: None)
        offers = []

        class Idle:
            def off(self): pass
            def on(self): pass

        def pytest_ssdgate_power_switch(serial):
            offers.append(serial)
            return Idle() if len(offers) == 1 else None
        """,
    )
    project.write(
        "test_cut.py",
        """
        import pytest

        def test_hooked(power): power.cycle()

        @pytest.mark.drive_state("filled")
        def test_unswitched(drive, power): power.cycle()
        """,
    )
    run = project.gate("test_cut.py", "--set=powerloss.leave_deadline=1s")
    run.assert_verdict("inconclusive")
    assert "cut nothing" in run.test("test_hooked")["reason"]
    unswitched = run.test("test_unswitched")
    assert (unswitched["outcome"], unswitched["workloads"]) == ("not-run", [])


def test_the_journal_reads_back_as_it_was_kept(new_rig, tmp_path, request):
    rig = new_rig("sim:steady,capacity=1GB,fault=no-capacitor")
    path = tmp_path / "journal.jsonl"
    request.addfinalizer((file := path.open("w", buffering=1)).close)
    cuts = Cuts(checked := checked_of(rig), 2**18, file)
    with checked.at_depth():
        for _ in range(3):  # the third has every kind of command
            cuts.write()
        checked.cut(power_of(rig), cuts.load.step)
        lbas = [lba for written in checked.model.written() for lba in written]
        stamps = [
            [{each for each in model.may_hold(lba) if isinstance(each, int)} for lba in lbas]
            for model in (read_journal(path), checked.model)
        ]
        assert stamps[0] == stamps[1] and max(map(len, stamps[0])) > 1
        assert not cuts.losses()


FORMAT_1 = """\
{"format": 1, "serial": "S1", "run": "ff", "block_size": 512}
{"event": "sent", "lba": 0, "blocks": 3, "generation": 1}
{"event": "acknowledged", "lba": 0, "blocks": 3, "generation": 1, "fua": false}
{"event": "flushed"}
{"event": "sent", "lba": 1, "blocks": 2, "generation": 2}
{"event": "acknowledged", "lba": 1, "blocks": 2, "generation": 2, "fua": false}
{"event": "sent", "lba": 2, "blocks": 1, "generation": 3}
{"event": "acknowledged", "lba": 2, "blocks": 1, "generation": 3, "fua": true}
{"event": "cut", "number": 1}
{"event": "sent", "lba": 0, "blocks": 2, "generation": 4}
{"event": "acknowl"""


def test_a_journal_of_format_1_that_a_crash_cut_short(tmp_path):
    (tmp_path / "journal").write_text(FORMAT_1)
    model = read_journal(tmp_path / "journal")
    assert (model.run, [model.may_hold(lba) for lba in range(3)]) == (255, [{1, 4}, {1, 2, 4}, {3}])


@pytest.mark.parametrize(("text", "words"), [(json.dumps({"format": 3}) + "\n", "Upgrade"), ("", "damaged")])
def test_an_unreadable_journal_is_refused(tmp_path, text, words):
    (tmp_path / "journal").write_text(text)
    with pytest.raises(Refused, match=words):
        read_journal(tmp_path / "journal")
