"""TRIM takes the blocks that it is given and no others, and they then read as the drive claims."""

from collections.abc import Sequence

import pytest

from ssdgate import CheckedDrive, Cost, Drive, Gate, Policy, RandomWrite, Region, Stamps, nvme

pytestmark = [
    pytest.mark.drive_state("any"),
    pytest.mark.requires("trim"),
    pytest.mark.cost(Cost(written_bytes=2**20, seconds=2)),
]

MARGIN = 64


def check_trimmed(drive: Drive, gate: Gate, checked: CheckedDrive, seen: Sequence[Region]) -> None:
    """Reads these trimmed blocks: at once, again, and after other writes."""
    gate.none_of("trim.reads_as_claimed", checked.mismatches(*seen))
    if drive.identity.after_trim == "unspecified":
        drive.note("The drive does not claim that trimmed blocks read the same each time.")
    unstable = checked.mismatches(*seen)
    others = range(drive.region("5 %").lba, drive.identity.blocks)
    checked.write(drive.blocks(next(lba for lba in others if not any(lba in each.lbas for each in seen))))
    checked.flush()
    gate.none_of("trim.reads_the_same", unstable or checked.mismatches(*seen))


def trim_among_stamps(drive: Drive, gate: Gate, checked: CheckedDrive, ranges: Sequence[Region]) -> None:
    """Stamps the ranges, their neighbours and distant blocks, then trims the ranges in one call."""
    first, end = ranges[0].lba, ranges[-1].lba + ranges[-1].blocks
    checked.write(*drive.spread(4, blocks=8), drive.blocks(first - MARGIN, end - first + 2 * MARGIN))
    checked.flush()

    checked.trim(*ranges)

    check_trimmed(drive, gate, checked, ranges)
    checked.forget(*ranges)
    gate.none_of("trim.others_survive", checked.mismatches())


def test_one_block(drive: Drive, gate: Gate, checked: CheckedDrive) -> None:
    trim_among_stamps(drive, gate, checked, [drive.blocks(drive.region("40 %").lba + 3)])


def test_unaligned_ranges(drive: Drive, gate: Gate, checked: CheckedDrive) -> None:
    lba, unit = drive.region("50 %").lba, drive.identity.trim_unit_blocks
    ranges = [(lba + 1, 7), (lba + 15, 2), (lba + 29, 67), (lba + 133, 1021 + 2 * unit)]
    trim_among_stamps(drive, gate, checked, [drive.blocks(*each) for each in ranges])


def test_most_ranges_allowed(drive: Drive, gate: Gate, checked: CheckedDrive) -> None:
    lba, blocks = drive.region("60 %").lba, max(1, 4096 // drive.block_size)
    count = min(drive.limits.trim_ranges, drive.identity.blocks // 8 // blocks)
    ranges = [drive.blocks(lba + 2 * n * blocks, blocks) for n in range(count)]
    trim_among_stamps(drive, gate, checked, ranges)


def test_write_straight_after_trim(drive: Drive, gate: Gate, stamps: Stamps) -> None:
    """A drive that trims in the background must not take the new data too."""
    region = drive.region("65 %", size="64 KiB")
    stamps.write(region)
    drive.trim(region)
    stamps.write(region)
    drive.flush()
    gate.none_of("trim.takes_writes", stamps.mismatches())


@pytest.mark.requires("nvme")
def test_range_past_the_count_is_ignored(drive: Drive, gate: Gate, stamps: Stamps) -> None:
    """Some drives read the whole payload, whatever the count says."""
    decoy, region = drive.region("70 %", size="64 KiB"), drive.region("80 %", size="64 KiB")
    stamps.write(decoy)
    both = nvme.deallocate(0, [(region.lba, region.blocks), (decoy.lba, decoy.blocks)])
    drive.raw.nvme_io(both.opcode, cdw10=0, cdw11=both.cdw11, data=both.payload)  # a count of one range
    gate.none_of("trim.others_survive", stamps.mismatches())


def test_whole_drive(drive: Drive, gate: Gate, checked: CheckedDrive) -> None:
    regions = drive.spread(12, blocks=16)
    checked.write(*regions)
    checked.flush()

    checked.trim(drive.region())

    check_trimmed(drive, gate, checked, regions)
    checked.forget(*regions)
    gate.none_of("trim.takes_writes", checked.mismatches())


@pytest.mark.requires("discard")
@pytest.mark.cost(
    of=lambda _, drive: (
        drive.sequential_write(min(drive.policy.integrity.verify_size, drive.capacity / 4)) + Cost(0, 20)
    )
)
def test_discards_beside_verified_writes(drive: Drive, gate: Gate, stamps: Stamps, policy: Policy) -> None:
    """Through the block layer, which alone sends queued TRIM: several drives corrupt data under it."""
    size = min(policy.integrity.verify_size, drive.capacity // 8) // 2**20 * 2**20
    written = drive.region(size=size)
    discarded = drive.region(size, size=size)
    drive.fill(discarded)
    stamps.write(drive.blocks(discarded.lba + discarded.blocks, MARGIN), *drive.spread(4, blocks=8)[2:])

    with drive.running(RandomWrite("4 KiB", span=written, verify=True)) as job:
        while True:
            drive.block_layer.discard(drive.region(size + drive.random.randrange(size - 2**18), size=2**18))
            if job.wait("20 ms"):
                break

    gate.none_of("trim.others_survive", stamps.mismatches())
