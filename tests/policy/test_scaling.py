import pytest

from ssdgate.policy.load import load
from ssdgate.policy.model import entries, for_capacity

TB = 10**12
TRIM = "stalls.max_whole_trim_time"


@pytest.mark.parametrize("name", ["client", "datacenter", "ocp"])
def test_only_the_times_of_whole_drive_commands_grow(name):
    policy = load(name)
    assert for_capacity(policy, TB) == policy
    large = for_capacity(policy, 100 * TB)
    assert {key: large[key] for key in entries(policy) if large[key] != policy[key]} == {
        TRIM: 1000,
        "erase.max_time": 1000,
        "erase.max_overwrite_time": 100 * 3600,
        "deadlines.erase": 6000,
        "deadlines.overwrite": 200 * 3600,
        "deadlines.erase_progress": 6000,
        "deadlines.trim": 6000,
    }


@pytest.mark.parametrize(
    ("in_file", "settings", "limit"),
    [
        ("idle = 0", [f"{TRIM}=30s"], 30),
        ("idle = 0", [f"{TRIM}=none"], None),
        ("idle = 0", [f"{TRIM}_per_tb=none"], 30),
        ("idle = 0", [f"{TRIM}_per_tb=3s", f"{TRIM}=5s"], 60),
        ('max_whole_trim_time = "30 s"', [], 30),
        ('max_whole_trim_time = "5 s"', [f"{TRIM}_per_tb=1s"], 20),
        ('max_whole_trim_time = "5 s"\nmax_whole_trim_time_per_tb = "2 s"', [], 40),
        ('max_whole_trim_time_per_tb = "2 s"', [f"{TRIM}=5s"], 5),
    ],
)
def test_a_time_that_the_user_sets_stays(tmp_path, in_file, settings, limit):
    (path := tmp_path / "ours.toml").write_text(f"[stalls]\n{in_file}\n")
    assert for_capacity(load(str(path), settings), 20 * TB)[TRIM] == limit
