"""Every key of every suite either refuses a comparison, or is known to leave the workload as it is."""

import re

import pytest

from ssdgate import registry, suite
from ssdgate.comparison.comparable import differences
from ssdgate.policy.load import keys_of_suites, load
from ssdgate.policy.model import entries, resolved
from tests.comparison.made_up_runs import Runs

SUITES = list(registry.built_in("suites"))
POLICY = load(suites=SUITES)
LEAVE_THE_WORKLOAD = {
    "a limit": r".*\.(min|max)_.*|stalls\.polling_margin|pts\.(client|enterprise)",
    "it says what is promised": r"conformance\.strict|integrity\.trim_claim|powerloss\.protected",
    "it selects tests, each with its own id": r"integrity\.formats|pts\.profiles",
    "the longest wait": r"powerloss\.\w+_deadline|health\.counter_lag",
    "it counts only after a failure": r"sequences\.(replays|shrink_time)",
    "it says how SMART is read": r"health\.attribute_tables",
    "another erase gives a warning": r"erase\.preparation",
}
CLAIM = {"name": "4k", "pattern": "random", "writes": 1, "queue_depth": 32, "min_iops": 9, "state": "steady"}


def pair(folder, name):
    run = Runs(folder)
    records = [run(also=[f"{name}::test_a"]).record for _ in range(2)]
    for record in records:
        record.policy, record.tests = resolved(POLICY), record.tests[1:]
    return records


@pytest.mark.parametrize("name", SUITES)
def test_each_key_is_accounted_for(tmp_path, name):
    old, new = pair(tmp_path, name)
    for key in keys_of_suites([f"{name}::test_a"])[name]:
        table, _, field = key.partition(".")
        new.policy = old.policy | {table: old.policy[table] | {field: "other"}}
        refused = any(text.startswith(f"{key} is") for text in differences(old, new))
        assert refused or re.fullmatch("|".join(LEAVE_THE_WORKLOAD.values()), key), key


@pytest.mark.parametrize("name", SUITES)
def test_a_suite_declares_the_keys_of_other_tables_that_shape_it(name):
    source = "".join(file.read_text() for file in suite.test_files(name)[0].parent.glob("*.py"))
    used = set(re.findall(r"policy\.(\w+\.\w+)", source))
    if re.search(r'drive_state\("(steady|aged)"', source):
        used.add("consistency.min_drive_writes")
    shaping = {key for key, entry in entries(POLICY).items() if entry.use.shapes_workload}
    assert used & shaping <= keys_of_suites([f"{name}::test_a"])[name].keys()


def test_a_key_that_the_baselines_release_lacked_may_differ(tmp_path):
    old, new = pair(tmp_path, "firmware")
    del old.policy["firmware"]["action"]
    assert differences(old, new) == []


@pytest.mark.parametrize(
    ("claims", "found"),
    [
        ([CLAIM | {"queue_depth": 1}], ["queue_depth of datasheet.claim '4k' is 32"]),
        ([CLAIM | {"state": "erased"}], ["state of datasheet.claim '4k' is 'steady'"]),
        ([CLAIM | {"min_iops": 5}], []),
        ([CLAIM | {"name": "other", "queue_depth": 1}, CLAIM], []),
        ([], []),
    ],
)
def test_only_the_load_of_a_claim_must_stay(tmp_path, claims, found):
    old, new = pair(tmp_path, "datasheet")
    old.policy["datasheet"]["claim"], new.policy["datasheet"]["claim"] = [CLAIM], claims
    assert [text.partition(" in the baseline")[0] for text in differences(old, new)] == found


def test_a_claim_with_another_load_is_refused_before_the_run(project):
    claim = 'name="a", pattern="sequential", writes=1, block_size="128 KiB", state="erased", min_iops=1'
    for depth in (1, 2):
        text = f'[datasheet]\nduration = "2 s"\nclaim = [{{{claim}, queue_depth={depth}}}]\n'
        project.write(f"{depth}.toml", f'format = 1\nextends = "client"\n{text}')
    project.gate("datasheet::test_claim", "--policy=1.toml", out="old").assert_verdict("pass")
    refused = project.gate("datasheet::test_claim", "--policy=2.toml", "--baseline=old")
    assert (refused.code, refused.folder.exists()) == (2, False)
    assert "queue_depth of datasheet.claim 'a' is 1 in the baseline and 2" in refused.stderr
