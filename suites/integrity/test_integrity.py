"""What is written is what is read."""

import pytest

from ssdgate import CommandFailed, Cost, Drive, Gate, Policy, RandomWrite, Stamps

pytestmark = [pytest.mark.drive_state("any"), pytest.mark.cost(Cost(written_bytes=2**20, seconds=2))]

MIB = 2**20


def test_first_and_last_block(drive: Drive, gate: Gate, stamps: Stamps) -> None:
    stamps.write(drive.blocks(0), drive.blocks(drive.identity.blocks - 1))
    gate.none_of("integrity.read_back", stamps.mismatches())


def test_transfer_sizes(drive: Drive, gate: Gate, stamps: Stamps) -> None:
    """From one block to more than one command takes, back to back, so that most are unaligned."""
    most = drive.limits.transfer_blocks
    lba = drive.region("10 %").lba + 1
    for blocks in sorted({1, 2, 3, 7, 8, 9, 31, 32, 33, 255, 256, 257, most - 1, most, most + 1} - {0}):
        stamps.write(drive.blocks(lba, blocks))
        lba += blocks
    gate.none_of("integrity.read_back", stamps.mismatches())


def test_boundaries(drive: Drive, gate: Gate, stamps: Stamps) -> None:
    """Across every power of two, where pages, map segments and address widths end."""
    edges = (2**power for power in range(3, 48))
    stamps.write(*(drive.blocks(edge - 2, 4) for edge in edges if edge + 2 <= drive.identity.blocks))
    gate.none_of("integrity.read_back", stamps.mismatches())


@pytest.mark.requires("over-2^32-blocks")
def test_past_2_to_the_32_blocks(drive: Drive, gate: Gate, stamps: Stamps) -> None:
    """A drive that drops an address's high bits writes over the low twin."""
    high = (2**32, drive.random.randrange(2**32, drive.identity.blocks), drive.identity.blocks - 1)
    stamps.write(*(drive.blocks(lba % 2**32) for lba in high))
    stamps.write(*(drive.blocks(lba) for lba in high))
    gate.none_of("integrity.read_back", stamps.mismatches())


def test_overwrite(drive: Drive, gate: Gate, stamps: Stamps) -> None:
    regions = drive.spread(4, blocks=64)
    stamps.write(*regions)
    stamps.write(*regions)
    stamps.write(*(drive.blocks(region.lba + 13, 21) for region in regions))
    gate.none_of("integrity.read_back", stamps.mismatches())


@pytest.mark.requires("fua")
def test_forced_unit_access(drive: Drive, gate: Gate, stamps: Stamps) -> None:
    stamps.write(*drive.spread(4, blocks=16), fua=True)
    gate.none_of("integrity.read_back", stamps.mismatches())


@pytest.mark.drive_state("any", all_namespaces=True)
def test_flush_and_reset(drive: Drive, gate: Gate, stamps: Stamps) -> None:
    identity = drive.identity
    stamps.write(*drive.spread(6, blocks=16))
    drive.flush()
    gate.none_of("integrity.after_flush", stamps.mismatches())

    drive.reset()
    gate.none_of("integrity.after_reset", stamps.mismatches())
    gate.that("integrity.identity_kept", drive.identity == identity, f"{identity} became {drive.identity}")


def test_block_layer_agrees_with_passthrough(drive: Drive, gate: Gate, stamps: Stamps) -> None:
    regions = drive.spread(6, blocks=64)
    stamps.write(*regions[::2])
    stamps.write(*regions[1::2], block_layer=True)
    gate.none_of("integrity.read_back", stamps.mismatches())
    gate.none_of("integrity.through_block_layer", stamps.mismatches(block_layer=True))


@pytest.mark.parametrize("size", ["4KiB", "128KiB"])
@pytest.mark.cost(
    of=lambda keys, drive: drive.sequential_write(min(keys.verify_size, drive.capacity / 4)) + Cost(0, 20)
)
def test_verified_writes_at_depth(drive: Drive, policy: Policy, size: str) -> None:
    """Some corruption shows only with many commands in flight. Wrong data ends the test."""
    span = drive.region("50 %", size=min(policy.integrity.verify_size, drive.capacity // 4))
    drive.run(RandomWrite(size, queue_depth=32, span=span, verify=True))


@pytest.mark.requires("write-zeroes")
def test_write_zeroes_clears_its_range_and_no_more(drive: Drive, gate: Gate, stamps: Stamps) -> None:
    lba = drive.region("30 %").lba + 3
    not_cleared = []
    for blocks in (1, 9, MIB // drive.block_size + 1):
        stamps.write(drive.blocks(lba - 16, blocks + 32))
        drive.write_zeroes(drive.blocks(lba, blocks))
        stamps.forget(drive.blocks(lba, blocks))
        cleared = stamps.read_back(range(lba, lba + blocks))
        not_cleared += [f"LBA {at} is not zero" for at, data in cleared if any(data)]
        lba += blocks + 64
    gate.none_of("integrity.zeroes", not_cleared)
    gate.none_of("integrity.neighbours", stamps.mismatches())


def test_read_past_the_end_is_refused(drive: Drive, gate: Gate) -> None:
    end, accepted = drive.identity.blocks, []
    for lba, blocks in ((end, 1), (end - 1, 2)):
        try:
            drive.read(lba, blocks)
        except CommandFailed:
            continue
        accepted.append(f"a read of {blocks} at LBA {lba} succeeded")
    gate.none_of("integrity.past_the_end", accepted)
    drive.read(end - 1)


@pytest.mark.opt_in("reformat")
@pytest.mark.requires("nvme", "format")
@pytest.mark.drive_state("any", erases=True, all_namespaces=True)
@pytest.mark.for_each("format", "integrity.formats", may_be_empty=True)
@pytest.mark.cost(
    of=lambda keys, drive: drive.sequential_write(min(2 * keys.verify_size, drive.capacity / 2)) + Cost(0, 90)
)
def test_in_another_format(drive: Drive, gate: Gate, stamps: Stamps, policy: Policy, format: str) -> None:
    """The tests above, in each LBA format of `integrity.formats`. The first format is then put back."""
    drive.nvme.format(format)
    tests = {
        test_first_and_last_block: "nvme",
        test_transfer_sizes: "nvme",
        test_boundaries: "nvme",
        test_past_2_to_the_32_blocks: "over-2^32-blocks",
        test_overwrite: "nvme",
        test_forced_unit_access: "fua",
        test_flush_and_reset: "nvme",
        test_block_layer_agrees_with_passthrough: "nvme",
        test_write_zeroes_clears_its_range_and_no_more: "write-zeroes",
    }
    for test, capability in tests.items():
        if drive.supports(capability):
            test(drive, gate, stamps)
    test_read_past_the_end_is_refused(drive, gate)
    for size in ("4KiB", "128KiB"):
        test_verified_writes_at_depth(drive, policy, size)
