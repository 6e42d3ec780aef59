"""What a suite's author calls, and what each call refuses."""

import math

import numpy
import pytest

from ssdgate import Gate, RandomRead, Reading, Record, Region, Stall, Trace, Unsupported, nvme
from ssdgate.access.evidence import Evidence
from ssdgate.extend import AssumedDrive, Cost, Keys, Refused
from ssdgate.plugins import in_process
from ssdgate.policy.load import load
from ssdgate.record import model
from ssdgate.testing import run_suite
from ssdgate.verdict.gate import GateResults
from tests.extending.installing import with_plugins
from tests.suites.running import open_drive, run_test
from tests.support import SMALL

WRITE_CACHE = 0x06


@pytest.fixture
def result():
    return model.TestResult(id="a::b", suite="a", drive="S")


@pytest.fixture
def record(result, tmp_path):
    evidence = Evidence(tmp_path / "test", "node", 0)
    yield Record(result, evidence, [])
    evidence.close()


@pytest.fixture
def drive(new_rig):
    return new_rig().drive


def test_a_table_keeps_only_what_json_can_hold(record, result):
    cells = [numpy.int64(1), numpy.float32(0.5), None, math.nan, math.inf, 10**400, True, "x" * 2000]
    record.table("t", ["c"], ([cell] for cell in cells))
    assert [cell for (cell,) in result.details[0].rows] == [
        1,
        0.5,
        None,
        None,
        None,
        None,
        "True",
        "x" * 1000,
    ]


def test_a_curve_may_have_gaps(record, result):
    record.curve("c", range(2), [5, None], x_label="s")
    (curve,) = result.details
    assert (curve.kind, curve.columns, curve.rows) == ("curve", ["s", "y"], [[0, 5], [1, None]])


def test_a_file_is_listed_once(record, result):
    record.file("a.txt").write_text("kept")
    assert record.file("a.txt").read_text() == "kept"
    assert [(each.kind, each.title) for each in result.details] == [("file", "a.txt")]


@pytest.mark.parametrize(
    "name",
    ["", "../a", "a/b", "/a", "kernel.log", "commands.jsonl", "smart-after.json", "ocp-after.bin", "01-fill"],
)
def test_a_file_name_must_be_plain_and_free(record, name):
    with pytest.raises(Refused, match="Use letters"):
        record.file(name)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda record: record.table("t", ["a", "b"], [[1]]), "one for each column"),
        (lambda record: record.table("t", [], [[]]), "one for each column"),
        (lambda record: record.table("t", ["a", "b"], [1, 2]), "one for each column"),
        (lambda record: record.table("t", ["a", "b"], ["xy"]), "one for each column"),
        (lambda record: record.table("t", ["a"] * 1000, [[None] * 1000] * 101), "record.file"),
        (lambda record: record.curve("c", [1, 2], [1]), "as many"),
        (lambda record: record.curve("c", [1], ["high"]), "needs numbers"),
        (lambda record: record.data({"a": 1}), "pydantic model"),
        (lambda record: record.folder_of(Trace(0, [], [], [])), "not the trace"),
    ],
)
def test_record_refuses(record, result, call, words):
    with pytest.raises(Refused, match=words):
        call(record)
    assert result.details == []


def test_gate_record_keeps_a_figure_and_no_check():
    gate = Gate(load(), results=(results := GateResults()))
    gate.record("a", 2, "s", higher_is_better=False)
    for unknown in (None, math.nan, Reading(1, "s", doubt="the host paused")):
        gate.record("b", unknown)
    assert [(each.value, each.op) for each in results.figures] == [(2, "<="), *[(None, ">=")] * 3]
    assert results.checks == []
    for wrong in ("2 s", True):
        with pytest.raises(Refused, match="Pass a number"):
            gate.record("c", wrong)


def test_gate_breaks_judges_and_records_nothing():
    waiver = 'waiver=[{ model = "*", check = "erase.max_time", reason = "known" }]'
    limits = ["stalls.max_stall=1s", "consistency.min_iops=10", "consistency.max_stall=none", waiver]
    policy = load(settings=limits)
    gate = Gate(policy, "a::b", results := GateResults(), policy.waiver)
    assert [gate.breaks("stalls.max_stall", value) for value in (1, 2, None)] == [False, True, False]
    assert [gate.breaks("consistency.min_iops", value) for value in (9, 10)] == [True, False]
    assert not gate.breaks("consistency.max_stall", 1e9)
    assert not gate.breaks("erase.max_time", 1e9)
    assert results == GateResults()
    for key, value, words in [
        ("stalls.max_stal", 1, "Did you mean"),
        ("stalls.max_stall", "2 s", "a number"),
    ]:
        with pytest.raises(Refused, match=words):
            gate.breaks(key, value)


def test_nvme_reads_pages_without_a_permission(new_rig):
    drive = new_rig(erase=()).drive
    assert drive.nvme.nsid == 1
    assert isinstance(drive.nvme.controller(), nvme.Controller)
    assert drive.nvme.namespace().block_size == drive.block_size
    assert drive.nvme.get_log(2, 8, offset=4) == drive.nvme.get_log(2, 512)[4:12]
    assert not drive.nvme.send(nvme.get_log(0x6F, 512), check=False).ok


@pytest.mark.parametrize(
    "call",
    [
        lambda it: it.set_feature(WRITE_CACHE, 0),
        lambda it: it.send(nvme.write_zeroes(1, 0, 1, deallocate=False)),
        lambda it: it.send_all("zeroes", [nvme.write_zeroes(1, 0, 1, deallocate=False)]),
    ],
)
def test_nvme_is_under_the_guard(new_rig, call):
    rig = new_rig(erase=())
    with pytest.raises(Refused, match="--allow-erase"):
        call(rig.drive.nvme)
    assert rig.backend.received == []


@pytest.mark.parametrize(
    "call",
    [
        lambda it: it.get_log(2, 6),
        lambda it: it.get_log(2, 0),
        lambda it: it.get_log(0x102, 512),
        lambda it: it.get_log(2, 4, offset=2),
        lambda it: it.get_log(2, 4, offset=-4),
        lambda it: it.set_feature(WRITE_CACHE, 2**32),
        lambda it: it.send_all("logs", [nvme.get_log(2, 512)]),
        lambda it: it.send(0x06),
        lambda it: it.send_all("opcodes", [0x00]),
    ],
)
def test_nvme_refuses_a_malformed_command(new_rig, call):
    rig = new_rig()
    with pytest.raises(Refused):
        call(rig.drive.nvme)
    assert [each for each in rig.backend.received if each.opcode != nvme.Admin.IDENTIFY] == []


@pytest.mark.parametrize(
    "call",
    [
        lambda it: it.controller(),
        lambda it: it.namespace(),
        lambda it: it.get_log(2, 512),
        lambda it: it.get_feature(WRITE_CACHE),
        lambda it: it.set_feature(WRITE_CACHE, 0),
    ],
)
def test_nvme_is_unsupported_on_sata(new_rig, call):
    with pytest.raises(Unsupported):
        call(new_rig(f"{SMALL},interface=sata").drive.nvme)


def test_a_feature_is_put_back_even_after_a_failure(tmp_path):
    (path := tmp_path / "test_feature_put_back.py").write_text(
        "def test_set(drive):\n drive.nvme.set_feature(6, 0)\n assert drive.nvme.get_feature(6) == 7\n"
        "def test_get(drive): assert drive.nvme.get_feature(6) == 1\n"
    )
    with open_drive(tmp_path, "seed=0") as opened:
        assert "0 == 7" in run_test(opened, f"{path}::test_set").reason
        assert run_test(opened, f"{path}::test_get").outcome == "pass"


def test_spread_reaches_both_ends_and_each_part(drive):
    regions, total = drive.spread(4, 8), drive.identity.blocks
    assert (regions[0].lba, regions[-1].lbas.stop) == (0, total)
    assert [(each.lba * 4 // total, each.blocks) for each in regions] == [(part, 8) for part in range(4)]
    for count, blocks in [(1, 8), (0, 8), (2, total), (4, 0)]:
        with pytest.raises(Refused):
            drive.spread(count, blocks)


def test_wait_until_says_how_long_the_condition_was_false(drive):
    began = drive.now()
    assert 5 <= drive.wait_until(lambda: drive.now() > began + 10, "1 min") <= 10
    assert drive.wait_until(lambda: True, 0) == 0
    assert 20 < drive.wait_until(lambda: False, "20 s") < 30


def test_commands_count_from_a_time(drive):
    drive.read(0)
    drive.sleep(10)
    since = drive.now()
    drive.sleep(2)
    drive.flush()
    (flush,) = drive.commands(since)
    assert (flush.name, flush.start_s) == ("flush", pytest.approx(2, abs=0.1))
    assert len(drive.commands()) > 1


def test_a_job_waits_until_a_time_or_its_end(drive):
    with drive.running(RandomRead(duration=8)) as job:
        job.wait_until("3 s")
        assert 3 <= job.elapsed < 3.2
        job.wait_until("1 h")
        assert job.trace.duration_s == pytest.approx(8, abs=0.1)


def test_a_part_of_a_trace_has_its_own_rates_and_stalls():
    stalls = [
        Stall(start_s=at, length_s=0.2, direction="write", cause="drive", in_flight=1) for at in (0.5, 2.5)
    ]
    trace = Trace(4, [10, 20, 30, 40], [1, 2, 3, 4], stalls)
    part = trace.between(2, 9)
    assert (part.duration_s, list(part.iops), [each.start_s for each in part.stalls]) == (2, [30, 40], [0.5])
    for bounds in [(-2, 4), (3, 1), (0.5, 2)]:
        with pytest.raises(Refused, match="whole seconds"):
            trace.between(*bounds)


def test_a_region_splits_without_loss():
    assert [(each.lba, each.blocks) for each in Region(3, 10, 512).split(4)] == [(3, 4), (7, 4), (11, 2)]
    for most in (0, -1):
        with pytest.raises(Refused, match="1 or more"):
            Region(3, 10, 512).split(most)


def test_policy_of_needs_the_class_of_a_suite_in_the_run():
    policy = load()
    assert policy.of(type(policy.ocp)) is policy.ocp
    with pytest.raises(Refused, match="Run the suite by its name"):
        policy.of(Keys)


def test_run_suite_takes_only_a_simulated_drive():
    with pytest.raises(Refused, match="not simulated"):
        run_suite("trim", drive="NOT-SIMULATED")


def test_run_suite_refuses_a_drive_that_cannot_give_a_verdict():
    with pytest.raises(Refused, match="zoned"):
        run_suite("trim", drive=f"{SMALL},quirk=zoned")


def test_run_suite_does_not_pass_beside_a_skipped_file(tmp_path):
    (tmp_path / "test_reads.py").write_text("def test_a(drive): drive.read(0)")
    (tmp_path / "test_skips.py").write_text("import pytest\npytest.importorskip('no_such_module')")
    assert run_suite(str(tmp_path)).verdict == "inconclusive"


@pytest.fixture
def own_suite(install):
    def write(tests, conftest=""):
        declaration = """
            from ssdgate.extend import Keys, Period, Suite, key
            class Own(Keys):
                duration: Period = key("5 s", "of each load")
            SUITE = Suite("own", keys=Own)
        """
        files = {"__init__": declaration, "conftest": conftest}
        files["test_own"] = f"import pytest\nfrom ssdgate import Cost\n{tests}"
        install({"suites": "own = own:SUITE"}, {f"own/{name}.py": text for name, text in files.items()})

    return write


@pytest.fixture
def costs(monkeypatch):
    """Runs the suite, and asks each test for its cost as --dry-run does."""

    def of(name):
        seen, select = {}, in_process.Selection.of
        monkeypatch.setattr(in_process.Selection, "of", lambda *given: seen.update(select(*given)) or seen)
        run_suite(name)
        drive = AssumedDrive(load(suites=[name]), 10**9, "nvme")
        return [test.cost(drive) for test in seen.values()]

    return of


def test_cost_takes_a_value_a_lambda_or_a_function(own_suite, costs):
    own_suite(
        "def fills(keys, drive, times): return drive.sequential_write(times * drive.capacity)\n"
        "@pytest.mark.cost(Cost(1, 2))\ndef test_a(drive): pass\n"
        "@pytest.mark.cost(lambda keys, drive: Cost(seconds=keys.duration))\ndef test_b(drive): pass\n"
        "@pytest.mark.cost(of=fills)\n@pytest.mark.parametrize('times', [3])\n"
        "def test_c(drive, times): pass\n"
    )
    assert costs("own") == [Cost(1, 2), Cost(0, 5), Cost(3e9, 3)]


@pytest.mark.parametrize(
    ("marker", "words"),
    [
        ("cost(5)", "Give a Cost"),
        ("cost(Cost(seconds='5 s'))", "Give a Cost"),
        ("cost(Cost(seconds=float('nan')))", "Give a Cost"),
        ("cost(Cost(seconds=-1))", "Give a Cost"),
        ("cost(lambda keys, drive: keys.absent)", "raised AttributeError"),
        ("drive_state('any', leaves='full')", "no test leaves a drive 'full'"),
    ],
)
def test_a_wrong_marker_is_refused(own_suite, costs, marker, words):
    own_suite(f"@pytest.mark.{marker}\ndef test_a(drive): pass")
    with pytest.raises(Refused, match=words):
        costs("own")


def test_a_test_that_leaves_a_state_runs_just_before_those_that_need_it(own_suite):
    markers = {"needs": "'filled'", "leaves": "'any', leaves='filled'", "erased": "'erased'"}
    own_suite(
        "".join(
            f"@pytest.mark.drive_state({it})\ndef test_{name}(drive): pass\n" for name, it in markers.items()
        )
    )
    assert list(run_suite("own").tests) == ["own::test_erased", "own::test_leaves", "own::test_needs"]


def test_a_suite_has_its_pytestmark_and_its_conftest(own_suite, project, tmp_path):
    own_suite(
        "pytestmark = pytest.mark.requires('sata')\ndef test_a(drive, lba): drive.read(lba)",
        conftest="import pytest\n@pytest.fixture\ndef lba(): return 3",
    )
    assert run_suite("own").tests["own::test_a"].outcome == "unsupported"
    assert run_suite("own", drive=f"{SMALL},interface=sata").tests["own::test_a"].outcome == "pass"
    assert with_plugins(project, tmp_path / "site").gate("own", drive=f"{SMALL},interface=sata").outcomes == [
        "pass"
    ]
