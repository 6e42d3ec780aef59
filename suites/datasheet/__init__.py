"""The figures of a data sheet: the usual ones are recorded, and the maker's claims are checked."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from ssdgate.extend import Keys, OneOrMore, Period, Suite, key

from .claims import Claim
from .section import claims_table

Depth = Annotated[int, Field(ge=1, le=1024, strict=True)]


class Datasheet(Keys):
    """The four corners, latency, and the claims of a data sheet."""

    duration: Period = key("60 s", "of each load", shapes_workload=True, shortens=True)
    queue_depth: Depth = key(128, "of the random corners; up to 32 on SATA", shapes_workload=True)
    depths: Annotated[list[Depth], OneOrMore, Field(min_length=1)] = key(
        [1, 2, 4, 8, 16, 32, 64, 128, 256], "of the depth sweep", shapes_workload=True
    )
    claim: Annotated[list[Claim], Field(max_length=200)] = key(
        [], "one [[datasheet.claim]] table for each", shapes_workload=True
    )

    @field_validator("claim", mode="before")
    @classmethod
    def _is_a_list(cls, claims: Any) -> Any:
        if isinstance(claims, dict):
            raise ValueError("begin each claim with [[datasheet.claim]], in double brackets.")
        return claims

    @field_validator("claim")
    @classmethod
    def _named_once(cls, claims: list[Claim]) -> list[Claim]:
        names = [claim.name for claim in claims]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two claims are named {twice!r}. Rename one.")
        return claims


SUITE = Suite(
    "datasheet",
    keys=Datasheet,
    plans=["nightly", "release", "qualification"],
    position=52,
    shaped_by=["consistency.min_drive_writes"],  # the length of the preconditioning
    opt_ins=["depth-sweep"],
    summary_section=claims_table,
)
