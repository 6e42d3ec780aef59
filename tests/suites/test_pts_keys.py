import re

import pytest

from ssdgate.errors import Refused
from ssdgate.policy.load import load
from ssdgate.policy.model import resolved
from ssdgate.suites.pts.method import RESULTS

LIMIT = "pts.client.iops.8k_r95.min_iops"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["pts.clients.iops.4k_r0.min_iops=1"], "Did you mean 'client'"),
        (["pts.client.iop.4k_r0.min_iops=1"], "Did you mean 'iops'"),
        (["pts.client.iops.4k_r70.min_iops=1"], "no cell '4k_r70'"),
        (["pts.client.latency.64k_r0.max_latency=1s"], "no cell '64k_r0'"),
        (["pts.client.iops.4k_r70.min_iops=none"], "no cell '4k_r70'"),
        (["pts.client.iops.4k_r0.max_latency=1s"], "no limit 'max_latency'"),
        (["pts.client.iops.4k_r0=1"], "must be a table of limits"),
        (["pts.client.latency.4k_r0.max_latency=5"], "is not a time"),
        ([f"{LIMIT}=1", "pts.block_sizes=4KiB"], "leaves out"),
        ([f"{LIMIT}=1", "pts.profiles=enterprise"], "profile that is left out"),
        (["pts.block_sizes=2KiB"], "Choose from 1024 KiB"),
        (["pts.read_percents=70"], "Choose from 100, 95"),
        (["pts.profiles=[]"], "pts.profiles"),
        (["pts.profiles=[client,client]"], "twice"),
        (["pts.max_rounds=4"], "pts.max_rounds"),
        (["pts.max_rounds=26"], "pts.max_rounds"),
        (["pts.cell_duration=1.5s"], "pts.cell_duration"),
        (["pts.round_interval=10s"], "shorter than one sample"),
    ],
)
def test_refusals(settings, words):
    with pytest.raises(Refused, match=words):
        load(None, settings)


def test_a_limit_is_recorded_and_can_be_withdrawn():
    assert resolved(load(None, [f"{LIMIT}=20k"]))["pts"]["client.iops.8k_r95.min_iops"] == 20_000
    assert load(None, [f"{LIMIT}=20k", f"{LIMIT}=none", "pts.block_sizes=[]"]).pts.limits == {}


def test_only_what_shortens_a_test_is_said_of_it():
    assert not any(map(load().pts.shortened, RESULTS))
    rules = load(None, ["pts.read_percents=[]", "pts.idle_cycles=3", "pts.cross_random=7h"]).pts
    assert rules.shortened("iops") == ["3 of 56 cells"]
    assert rules.shortened("host_idle_recovery") == ["idle_cycles is 3, not 360"]
    assert rules.shortened("cross_stimulus_recovery") == []


@pytest.mark.parametrize(
    ("test", "hours"),
    [("iops", 4 + 40 / 60), ("host_idle_recovery", 2 + 15.5), ("cross_stimulus_recovery", 22)],
)
def test_estimates_are_the_methods_times(project, test, hours):
    run = project.gate(f"pts::test_{test}[profile=client]", "--dry-run")
    clock = re.search(r"(\d+):(\d\d):\d\d +in all", run.stdout)
    assert int(clock[1]) * 60 + int(clock[2]) == pytest.approx(hours * 60, abs=2), run.stdout


def test_a_limit_on_a_test_that_was_not_requested_is_refused():
    limit = "pts.enterprise.host_idle_recovery.idle_5s.min_iops=9"
    assert load(None, [limit, "plan.include=host-idle-recovery"]).pts.limits
    with pytest.raises(Refused, match=r"Add .host-idle-recovery. to plan\.include"):
        load(None, [limit])
