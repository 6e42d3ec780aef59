import pytest

from ssdgate import Gate
from ssdgate.errors import Refused
from ssdgate.policy.load import load
from ssdgate.record.checks import describe


@pytest.fixture
def ours(tmp_path):
    def build(entry):
        (path := tmp_path / "ours.toml").write_text(f'extends = "ocp"\n[[requirement]]\n{entry}\n')
        return load(str(path))

    return build


@pytest.mark.parametrize(("limit", "carried"), [("9s", "CTO-1"), ("10s", "CTO-1"), ("11s", None)])
def test_a_loosened_ceiling_loses_its_id(limit, carried):
    gate = Gate(load("ocp", [f"ocp.max_admin_time={limit}"]))
    gate.at_most("ocp.max_admin_time", 12)
    assert gate._results.checks[0].requirement == carried


@pytest.mark.parametrize(("limit", "carried"), [(3, "FWUP-6"), (1, None)])
def test_a_loosened_floor_loses_its_id(limit, carried):
    gate = Gate(load("ocp", [f"ocp.min_firmware_slots={limit}"]))
    gate.at_least("ocp.min_firmware_slots", 2)
    assert gate._results.checks[0].requirement == carried


@pytest.mark.parametrize(
    ("test_id", "said"),
    [
        ("stalls::test_recurring_stalls[mixed]", "stalls.max_latency [CTO-3, ACME-4]: 3.00 s, limit 2.00 s."),
        ("stalls::test_whole_drive_trim", "stalls.max_latency [CTO-3]: 3.00 s, limit 2.00 s."),
    ],
)
def test_own_ids_add_to_the_inherited(ours, test_id, said):
    gate = Gate(ours('id = "ACME-4"\ncheck = "stalls.*"\ntest = "stalls::test_recurring_stalls"'), test_id)
    gate.at_most("stalls.max_latency", 3)
    assert describe(gate._results.checks[0]) == said


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ('id = "A-1"', "requirement.check: it is missing"),
        ('id = "A-1"\ncheck = "a"\nlimt = 1', "Did you mean 'limit'"),
        ('id = "A-1"\ncheck = "a"\nlimit = "soon"', "requirement.limit: 'soon' has no clear unit"),
        ('id = "A-1"\ncheck = "a"\nlimit = true', "requirement.limit: True has no clear unit"),
    ],
)
def test_refused_entries(ours, entry, said):
    with pytest.raises(Refused, match=f"ours.toml: .*{said}"):
        ours(entry)
