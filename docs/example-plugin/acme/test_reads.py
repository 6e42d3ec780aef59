import pytest

from ssdgate import Cost, RandomRead

from . import Acme


@pytest.mark.drive_state("filled", leaves="filled")
@pytest.mark.cost(lambda keys, drive: Cost(seconds=keys.duration))
def test_random_reads(drive, gate, policy):
    trace = drive.run(RandomRead("4 KiB", duration=policy.of(Acme).duration))
    gate.at_least("acme.min_read_iops", trace.mean_iops)
