"""The drive keeps its data through many writes, and wears no faster than its rating allows."""

from collections.abc import Sequence

import pytest

from ssdgate import Drive, Gate, Jesd219, Policy, RandomWrite, SequentialWrite, Stamps

from . import Endurance
from .wear import WearMeter, cost

# What wears the drive, what is verified, and its block size. Writes of mixed sizes cannot be verified.
WORKLOADS = {
    "sequential": (SequentialWrite, SequentialWrite, 128 * 1024),
    "random": (RandomWrite, RandomWrite, 4096),
    "jesd219": (Jesd219, RandomWrite, 4096),
}
AT_REST = [f"{90 + step / 2} %" for step in range(1, 20)]
MOST_VERIFIED_BLOCKS = 2**21  # fio keeps about 113 bytes for each until it has read them back


@pytest.mark.drive_state("filled", whole_drive=True)
@pytest.mark.cost(of=cost)
def test_wear_and_data_over_many_writes(drive: Drive, gate: Gate, policy: Policy, stamps: Stamps) -> None:
    """The last tenth of the drive is left at rest: only wear levelling moves it."""
    rules, span = policy.of(Endurance), drive.region(size="90 %")
    wear_out, write, block = WORKLOADS[rules.workload]
    each_round = max(block, round(rules.bytes_to_write(drive.capacity) / rules.rounds))
    verified = max(
        block, min(each_round if wear_out is write else each_round // 100, span.size // rules.rounds)
    )
    stamps.write(*(drive.region(start, size="128 KiB") for start in AT_REST))
    drive.flush()
    wear = WearMeter(drive, rules)
    rotten: Sequence[object] = ()

    for index in range(rules.rounds):
        if (rest := each_round - verified) >= block:
            wear.wrote(drive.run(wear_out(block, span=span, amount=rest), judged=False).written_bytes)
        # Another part of the span in each round. Wrong data there ends the test.
        part = drive.region(span.size * index // rules.rounds, size=verified)
        for piece in part.split(MOST_VERIFIED_BLOCKS * block // drive.block_size):
            if piece.size >= block:
                wear.wrote(drive.run(write(block, span=piece, verify=True)).written_bytes)
        # A loss does not end the test: waived, it would leave the wear unmeasured.
        if not rotten and (rotten := stamps.mismatches()):
            drive.note(f"Data at rest was wrong after round {index + 1} of {rules.rounds}.")

    gate.none_of("endurance.data_at_rest_survives", rotten)
    if rules.max_wear_ratio is not None:
        drive.require("wear-counter")
    gate.at_most("endurance.max_wear_ratio", wear.ratio())
