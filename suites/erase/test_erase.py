"""Every erase that the drive advertises leaves none of the data, and a drive that works."""

import pytest

from ssdgate import Cost, Drive, Gate, Stamps

SANITIZE = pytest.mark.opt_in("sanitize")
METHODS = [
    *(
        pytest.param(name, marks=pytest.mark.requires(name))
        for name in ("secure-erase", "crypto-erase", "enhanced-erase")
    ),
    *(
        pytest.param(name, marks=[pytest.mark.requires(name), SANITIZE])
        for name in ("sanitize-block", "sanitize-crypto", "sanitize-overwrite")
    ),
]
ONE_STAMP_IN = 256 * 2**20


@pytest.mark.drive_state("any", erases=True)
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.cost(
    of=lambda keys, drive, method: (
        Cost(seconds=drive.capacity / drive.sequential_rate) if "overwrite" in method else drive.erase
    )
)
def test_erase(drive: Drive, gate: Gate, stamps: Stamps, method: str) -> None:
    drive.note(
        "This is logical evidence only: it shows what the host can read, not what the flash still holds."
    )
    identity = drive.identity
    regions = drive.spread(min(max(24, drive.capacity // ONE_STAMP_IN), 1024), blocks=8)
    stamps.write(*regions)
    drive.flush()
    gate.none_of("erase.stamps_confirmed", stamps.mismatches())

    seconds = drive.erase(method)

    gate.none_of("erase.stamps_gone", stamps.survivors())
    gate.at_most("erase.max_overwrite_time" if method == "sanitize-overwrite" else "erase.max_time", seconds)
    gate.that("erase.identity_kept", drive.identify() == identity, f"{identity} became {drive.identity}")
    stamps.forget(drive.region())
    stamps.write(regions[0], regions[-1])
    gate.none_of("erase.takes_writes", stamps.mismatches())
