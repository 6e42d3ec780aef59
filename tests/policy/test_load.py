from pathlib import Path

import pytest

from ssdgate.errors import Refused
from ssdgate.policy.load import load
from ssdgate.policy.model import Entry, limit_of, resolved


@pytest.fixture(autouse=True)
def _in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("key", "client", "datacenter"),
    [
        ("consistency.min_iops", 1000, 5000),
        ("consistency.min_consistency", None, 0.85),
        ("consistency.max_stall", 0.5, 0.1),
        ("stalls.max_stall", 0.5, 0.1),
        ("stalls.max_trim_stall", 0.5, 0.1),
        ("consistency.max_latency", 2, 0.5),
        ("consistency.min_drive_writes", 0.5, 2),
        ("consistency.duration", 2000, 2000),
        ("consistency.steady_from", 1400, 1400),
        ("consistency.spare", [0, 0.25], [0, 0.25]),
        ("consistency.jobs", 1, 1),
        ("health.max_new_media_errors", 0, 0),
        ("health.max_new_critical_warnings", 0, 0),
    ],
)
def test_built_in_limits(key, client, datacenter):
    assert (load()[key], load("client")[key], load("datacenter")[key]) == (client, client, datacenter)


def test_each_layer_overrides_its_base():
    Path("team").mkdir()
    Path("team/base.toml").write_text(
        'extends = "datacenter"\n[consistency]\nmin_iops = 7\njobs = 2\n[custom.boot]\nmax_time = "3 s"'
    )
    Path("team/ours.toml").write_text('format = 1\nextends = "base.toml"\n[consistency]\nmin_iops = 8\n')
    policy = load("team/ours.toml", ["consistency.jobs=3", "consistency.jobs=4", "custom.boot.size=4KiB"])
    rules = policy.consistency
    assert (rules.duration, rules.max_stall, rules.min_iops, rules.jobs) == (2000, 0.1, 8, 4)
    assert limit_of(policy, "custom.boot.max_time") == Entry(3, "s")
    assert resolved(policy)["custom"] == {"boot": {"max_time": 3, "size": 4096}}


@pytest.mark.parametrize(
    ("key", "written", "value"),
    [
        ("consistency.max_stall", "250ms", 0.25),
        ("consistency.max_stall", '"1 s"', 1),
        ("consistency.max_stall", "none", None),
        ("consistency.min_iops", "5k", 5000),
        ("consistency.min_consistency", "90%", 0.9),
        ("consistency.spare", "10%", [0.1]),
        ("consistency.spare", "[0%, 10 %]", [0, 0.1]),
        ("consistency.spare", '["5 %", 0.5]', [0.05, 0.5]),
        ("plan.require", "trim", ["trim"]),
    ],
)
def test_set(key, written, value):
    assert load(None, [f"{key}={written}"])[key] == value


@pytest.mark.parametrize(
    ("settings", "steady_from"),
    [(["duration=20s"], 14), (["duration=1500s"], 1400), (["steady_from=5s", "duration=20s"], 5)],
)
def test_a_shortened_run_keeps_a_steady_window(settings, steady_from):
    assert load(None, [f"consistency.{each}" for each in settings]).consistency.steady_from == steady_from


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "utf-16-le")],
)
def test_a_file_from_windows(mark, encoding):
    Path("ours.toml").write_bytes(f'{mark}[consistency]\r\nmax_stall = "900 µs"\r\n'.encode(encoding))
    assert load("ours.toml").consistency.max_stall == 0.0009


def refusal(*arguments):
    with pytest.raises(Refused) as raised:
        load(*arguments)
    return str(raised.value)


@pytest.mark.parametrize(
    ("setting", "cause", "remedy"),
    [
        ("consistency.max_stal=1s", "unknown key 'consistency.max_stal'", "Did you mean 'max_stall'?"),
        ("consistncy.jobs=1", "unknown key 'consistncy'", "Did you mean 'consistency'?"),
        ("min_iops=1", "unknown key 'min_iops'", "Did you mean 'consistency.min_iops'?"),
        ("health.zzz=1", "unknown key 'health.zzz'", "Known keys: attribute_tables"),
        ("name=x", "unknown key 'name'", "named by its file"),
        ("extends=datacenter", "belongs in a policy file", "--policy"),
        ("consistency", "not KEY=VALUE", "Write it like"),
        ("consistency.jobs=", "not KEY=VALUE", "Write it like"),
        ("consistency=5", "not 5", "must be a table"),
        ("consistency.max_stall=500", "500 is not a time", '"500 ms"'),
        ("consistency.max_stall=5GB", "'5GB' is not a time", '"500 ms"'),
        ("consistency.max_stall=-1s", "is not a time", '"500 ms"'),
        ("consistency.min_iops=500ms", "is not a number of IOPS", "1000"),
        ("consistency.min_iops=nan", "is not a number of IOPS", "1000"),
        ("consistency.min_consistency=85", "more than the whole", '"25 %"'),
        ("consistency.duration=999d", "longer than 30 days", "Check the unit"),
        ("consistency.duration=none", "is not a time", '"30 min"'),
        ("consistency.steady_from=2000s", "1 s before the duration ends", "Lower it"),
        ("consistency.spare=100%", "below 100 %", '["0 %", "25 %"]'),
        ("consistency.spare=[]", "spare must list", '["0 %", "25 %"]'),
        ("consistency.spare=[5%,5%]", "different shares", '["0 %", "25 %"]'),
        ("consistency.jobs=0", "consistency.jobs:", "greater than or equal to 1"),
        ("consistency.jobs=true", "consistency.jobs:", "integer"),
        ("deadlines.command=0s", "deadlines.command:", "greater than 0"),
        ("plan.require=trm", "unknown capability 'trm'", "Did you mean 'trim'?"),
        ("custom.boot=5", "custom.boot", "must be a table"),
        ("custom.boot.time=soon", "no clear unit", '"500 ms"'),
    ],
)
def test_refused_settings(setting, cause, remedy):
    said = refusal(None, [setting])
    assert said.startswith("--set ")
    assert cause in said
    assert remedy in said


@pytest.mark.parametrize(
    ("content", "cause", "remedy"),
    [
        ("[consistency]\nmax_stall = 500 ms", "ours.toml is not valid TOML", "needs quotes"),
        ("[consistency]\nmin_iop = 5", "ours.toml: unknown key", "Did you mean 'min_iops'?"),
        ('extend = "client"', "ours.toml: unknown key", "Did you mean 'extends'?"),
        ('extends = "datacentre"', "no policy or file is named", "Did you mean 'datacenter'?"),
        ('extends = "gone.toml"', "no policy or file is named 'gone.toml'", "Check the path"),
        ('extends = "ours.toml"', "extends itself", "Check `extends`"),
        ("format = 2", "has format 2", "Upgrade ssdgate"),
        ("a = " + "[" * 5000, "ours.toml is nested too deeply", "right file"),
    ],
    ids=lambda value: value[:20],
)
def test_refused_files(content, cause, remedy):
    Path("ours.toml").write_text(f"{content}\n")
    said = refusal("ours.toml", ["consistency.jobs=2"])
    assert cause in said
    assert remedy in said


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ("stalls.max_stal", "Did you mean 'stalls.max_stall'"),
        ("custom.boot.time", "--set custom.boot.time=VALUE"),
        ("consistency.spare", "not a limit"),
    ],
)
def test_a_key_that_holds_no_limit(key, said):
    with pytest.raises(Refused, match=said):
        limit_of(load(), key)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("min_iops=1M IOPS", 10**6),
        ("min_iops=1.5M", 1_500_000),
        ("floor=400k", 400_000),
        ("block_size=4k", 4096),
        ("sizes=[4k, 1 MiB, 512]", [4096, 2**20, 512]),
        ("kinds=[random, 0.5 s]", ["random", 0.5]),
    ],
)
def test_custom_values(setting, value):
    policy, name = load(None, [f"custom.mine.{setting}"]), setting.partition("=")[0]
    assert policy[f"custom.mine.{name}"] == resolved(policy)["custom"]["mine"][name] == value


def test_a_custom_list_is_no_limit_and_holds_no_list():
    with pytest.raises(Refused, match="is not a limit"):
        limit_of(load(None, ["custom.mine.sizes=[1]"]), "custom.mine.sizes")
    with pytest.raises(Refused, match=r"custom\.mine\.sizes: \[1\] has no clear unit"):
        load(None, ["custom.mine.sizes=[[1]]"])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('consistency.max_stall: "100 ms"', "like key = "),
        ('consistency.max_stall "100 ms"', "like key = "),
        ("Consistency.Max_Stall: 100ms", "like key = "),
        ("Max stall: 100 ms", "like key = "),
        ("min_iops 8000", "like key = "),
        ("duration 20 s", "like key = "),
        ("consistency:", "like key = "),
        ("consistency]", "like key = "),
        ("- max_stall = 1", "line 1"),
        ("--set consistency.max_stall=1ms", "line 1"),
        ('{"stalls": {"idle": 0}}', "line 1"),
        ('format = "1"', "as 1, without quotes"),
    ],
)
def test_a_mistyped_first_line_is_refused(line, words):
    Path("p.toml").write_text(f"{line}\n[stalls]\nidle = 0\n")
    with pytest.raises(Refused, match=words):
        load("p.toml")


@pytest.mark.parametrize(
    "line",
    [
        "Limits for the ACME 900, v1.2",
        "Author: J. Doe",
        "Date: 2026-01-02",
        "==> our_policy.toml <==",
        "jo.doe@rack:~$ cat ours.toml",
        "https://wiki.example/policy",
        "===== policy =====",
    ],
)
def test_a_banner_is_skipped(line):
    Path("p.toml").write_text(f"{line}\n[stalls]\nidle = 0\n")
    assert load("p.toml").stalls.idle == 0
