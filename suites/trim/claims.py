"""What trimmed blocks may read as, by the drive's own claim."""

from collections.abc import Sequence

from ssdgate import Drive, Mismatch, Region, Stamps
from ssdgate.extend import stamp

_FILL = {"zeroes": b"\x00", "ones": b"\xff"}


def _in_whole_unit(lba: int, trimmed: Sequence[Region], unit: int) -> bool:
    first = lba - lba % unit
    return any(region.lba <= first and first + unit <= region.lba + region.blocks for region in trimmed)


def against_claim(
    drive: Drive, blocks: dict[int, bytes], trimmed: Sequence[Region], rule: str
) -> list[Mismatch]:
    """TRIM is advice to a drive. The rule says where a block may keep its own old data."""
    claim = drive.identity.after_trim
    unit = 1 if rule == "every-block" else drive.identity.trim_unit_blocks
    binding = () if rule == "advisory" else trimmed
    found = []
    for lba, data in blocks.items():
        label = stamp.labels(data)[0]
        if label and label.lba != lba:
            found.append(Mismatch(lba, "misplaced", f"holds the data of LBA {label.lba}"))
        elif (
            claim in _FILL and data.strip(_FILL[claim]) and (not label or _in_whole_unit(lba, binding, unit))
        ):
            detail = f"the drive claims {claim} after TRIM"
            found.append(Mismatch(lba, "stale" if label else "corrupt", detail))
    return found


def changed(drive: Drive, stamps: Stamps, blocks: dict[int, bytes], rule: str) -> list[Mismatch]:
    """Reads the blocks again. A SATA drive without DRAT promises nothing."""
    if drive.identity.after_trim == "unspecified":
        drive.note("The drive does not claim that trimmed blocks read the same each time.")
        return []
    if rule == "advisory":  # a block may also lose its old data later
        blocks = {lba: data for lba, data in blocks.items() if not stamp.labels(data)[0]}
    again = stamps.read_back(blocks)
    return [Mismatch(lba, "unstable", "two reads differ") for lba, data in again if data != blocks[lba]]
