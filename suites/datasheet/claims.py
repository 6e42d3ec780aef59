"""One claim of a data sheet: a load, and the figures that it must reach."""

import re
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ssdgate import (
    RandomMix,
    RandomRead,
    RandomWrite,
    SequentialMix,
    SequentialRead,
    SequentialWrite,
    Workload,
)
from ssdgate.extend import (
    PERCENTILES,
    InUnit,
    IopsLimit,
    Keys,
    RateLimit,
    Share,
    Size,
    TimeLimit,
    read_quantity,
)

_KINDS = {
    "random": (RandomRead, RandomWrite, RandomMix),
    "sequential": (SequentialRead, SequentialWrite, SequentialMix),
}
_RANKS = ("mean", *(f"{rank:g}" for rank in PERCENTILES), "max")


def _latencies(written: object) -> dict[str, float]:
    if not isinstance(written, dict):
        raise ValueError('write it like { "99.99" = "200 us" }.')
    limits = {}
    for rank, limit in written.items():
        # Without quotation marks, TOML reads 99.99 as a key inside a table.
        parts = (
            {f"{rank}.{rest}": it for rest, it in limit.items()} if isinstance(limit, dict) else {rank: limit}
        )
        for name, value in parts.items():
            if (known := name.strip("p% ").replace(",", ".")) not in _RANKS:
                raise ValueError(f"{name!r} is not measured. Give one of {', '.join(_RANKS)}.")
            limits[known] = read_quantity(value, "s")
    return limits


Latencies = Annotated[dict[str, float], BeforeValidator(_latencies), InUnit("s")]


class Claim(Keys):
    name: str
    pattern: Literal["random", "sequential"]
    writes: Share
    block_size: Size
    queue_depth: Annotated[int, Field(ge=1, le=1024, strict=True)]
    jobs: Annotated[int, Field(ge=1, le=256, strict=True)] = 1
    state: Literal["erased", "filled", "steady"]
    duration: TimeLimit = Field(default="none")  # type: ignore[assignment]
    min_iops: IopsLimit = Field(default="none")  # type: ignore[assignment]
    min_rate: RateLimit = Field(default="none")  # type: ignore[assignment]
    max_read_latency: Latencies = Field(default={})
    max_write_latency: Latencies = Field(default={})

    def __str__(self) -> str:
        return self.name

    @field_validator("name")
    @classmethod
    def _plain(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][\w /+.-]{0,59}", name, re.ASCII):
            raise ValueError(
                f"{name[:80]!r} cannot be part of a test's id. Use up to 60 of A-Z, 0-9, /+._- and spaces."
            )
        return name

    @model_validator(mode="after")
    def _can_be_measured(self) -> "Claim":
        flaws = {
            "has no limit. Give min_iops, min_rate or a latency": not (
                self.min_iops or self.min_rate or self.max_read_latency or self.max_write_latency
            ),
            "limits reads, and sends none. Lower its writes": self.max_read_latency and self.writes == 1,
            "limits writes, and sends none. Raise its writes": self.max_write_latency and not self.writes,
            'reads an erased drive, which touches no flash. Give state = "filled"': (
                self.state == "erased" and self.writes < 1
            ),
            'needs a block_size of 512 bytes, or of whole 4 KiB up to 16 MiB. Write "KiB", not "KB"': (
                self.block_size % 4096 and self.block_size not in (512, 1024, 2048)
            )
            or not 0 < self.block_size <= 2**24,
            "has a duration under 1 s. Raise it": self.duration is not None and self.duration < 1,
        }
        if flaw := next((flaw for flaw, applies in flaws.items() if applies), None):
            raise ValueError(f"the claim {self.name!r} {flaw}.")
        return self

    @property
    def bytes_per_s(self) -> float:
        return max(self.min_rate or 0, (self.min_iops or 0) * self.block_size)

    @property
    def needs(self) -> str:
        """Reads let a drive rest, so they follow all tests that need it steady."""
        return "aged" if self.state == "steady" and not self.writes else self.state

    @property
    def leaves(self) -> str | None:
        if self.state == "steady":
            return (
                "steady" if self.writes and self.pattern == "random" and self.block_size <= 2**14 else "used"
            )
        return None if self.writes else self.state

    def load(self, duration: float) -> Workload:
        reads, writes, mix = _KINDS[self.pattern]
        kind = mix(writes=self.writes) if 0 < self.writes < 1 else writes() if self.writes else reads()
        shape = {"block_size": self.block_size, "queue_depth": self.queue_depth, "jobs": self.jobs}
        return replace(kind, **shape).lasting(self.duration or duration)  # type: ignore[arg-type]
