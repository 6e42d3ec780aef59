"""What is written is what is read."""

from typing import Annotated, Literal

from pydantic import Field

from ssdgate.extend import Keys, Size, Suite, key


class Integrity(Keys):
    """Reading back what was written. The `trim` suite uses these keys too."""

    verify_size: Annotated[Size, Field(ge=2**20)] = key(
        "1 GiB", "what fio writes and verifies; up to 1/4 of the drive", shapes_workload=True, shortens=True
    )
    trim_claim: Literal["every-block", "whole-units", "advisory"] = key(
        "whole-units",
        "where trimmed blocks must read as the drive claims: whole-units, every-block or advisory",
    )


SUITE = Suite("integrity", keys=Integrity, plans=["smoke", "release", "qualification"], position=10)
