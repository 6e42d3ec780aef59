from pathlib import Path

import pytest

from ssdgate.backends.sim.backend import open_simulated
from ssdgate.backends.sim.faults import FAULTS
from ssdgate.backends.sim.parse import parse_spec
from ssdgate.backends.sim.profiles import PROFILES
from ssdgate.backends.sim.quirks import QUIRKS
from ssdgate.backends.sim.spec import Spec
from ssdgate.errors import Refused


def test_defaults():
    assert parse_spec("sim:steady") == Spec("steady", "nvme", 256 * 10**9, 0)
    address = open_simulated("sim:steady").address
    assert (address.interface, address.namespace, address.simulated) == ("nvme", 1, True)


def test_every_key():
    spec = parse_spec("sim:lazy-gc,seed=7, capacity=480GB,interface=sata,fault=hang")
    assert spec == Spec("lazy-gc", "sata", 480 * 10**9, 7, "hang")


def test_each_drive_has_its_own_serial():
    specs = (
        "steady",
        "lazy-gc",
        "steady,seed=1",
        "steady,interface=sata",
        "steady,capacity=32TB",
        "steady,fault=hang",
    )
    serials = {parse_spec(f"sim:{spec}").serial for spec in specs}
    assert len(serials) == len(specs)
    assert max(map(len, serials)) <= 20


def test_each_profile_has_its_own_revision():
    revisions = {profile.revision for profile in PROFILES.values()}
    assert len(revisions) == len(PROFILES)
    assert max(map(len, revisions)) <= 8


def test_the_manual_lists_every_fault_and_quirk():
    manual = (Path(__file__).parents[2] / "docs/reference/simulator.md").read_text()
    only = {None: "", "nvme": " (NVMe)", "sata": " (SATA)"}
    rows = [
        f"| `{name}`{only[fault.only]} | {fault.description} |" for name, fault in (FAULTS | QUIRKS).items()
    ]
    assert [row for row in rows if row not in manual] == []


@pytest.mark.parametrize(
    ("spec", "remedy"),
    [
        ("steady", "sim:steady"),
        ("sim:", "Known profiles: .*lazy-gc"),
        ("sim:stedy", "Did you mean 'steady'"),
        ("sim:steady,sed=1", "Did you mean 'seed'"),
        ("sim:steady,seed", "seed=VALUE"),
        ("sim:steady,seed=-1", "whole number"),
        ("sim:steady,seed=1,seed=2", "Keep one"),
        ("sim:steady,interface=SATA", "Did you mean 'sata'"),
        ("sim:steady,capacity=480", "is not a size"),
        ("sim:steady,capacity=63MB", "64MB to 128TB"),
        ("sim:steady,capacity=129TB", "64MB to 128TB"),
        ("sim:steady,fault=lost-writes", "Did you mean 'lost-write'"),
        ("sim:steady,fault=locked", "needs interface=sata"),
        ("sim:steady,quirk=frozn", "Did you mean 'frozen'"),
        ("sim:steady,quirk=frozen,quirk=zoned", "join quirks with"),
        ("sim:steady,quirk=hang", "Write fault=hang"),
        ("sim:steady,fault=zoned", "Write quirk=zoned"),
        ("sim:steady,quirk=frozen+unit-attention", "needs interface=sata"),
        ("sim:steady,fault=address-wrap", "capacity=4TB"),
    ],
)
def test_a_bad_spec_is_refused_with_the_remedy(spec, remedy):
    with pytest.raises(Refused, match=remedy):
        open_simulated(spec)
