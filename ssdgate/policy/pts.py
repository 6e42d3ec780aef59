"""The keys of the `pts` suite."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    SerializerFunctionWrapHandler,
    ValidationInfo,
    field_validator,
    model_serializer,
    model_validator,
)

from ssdgate import units
from ssdgate.analysis.pts_method import MATRICES, PROFILES, RESULTS, UNITS, Cell
from ssdgate.analysis.steady import WINDOW
from ssdgate.errors import Refused
from ssdgate.policy.quantities import (
    CountLimit,
    DriveWrites,
    OneOrMore,
    Share,
    Size,
    Table,
    Time,
    TimeLimit,
    is_none,
)
from ssdgate.text import suggest

_ROUNDS = ("precondition", "cell_duration", "max_rounds", "block_sizes", "read_percents")
SHAPING = {
    "iops": _ROUNDS,
    "throughput": _ROUNDS,
    "latency": _ROUNDS,
    "write_saturation": ("cell_duration", "round_interval", "saturation_writes", "saturation_time"),
    "host_idle_recovery": ("cell_duration", "round_interval", "max_rounds", "idle_cycles"),
    "cross_stimulus_recovery": ("cell_duration", "cross_sequential", "cross_random"),
}
"""The keys that can shorten each test."""
_METHOD = {
    "precondition": (2, ""),
    "cell_duration": (60, "s"),
    "max_rounds": (25, ""),
    "round_interval": (1800, "s"),
    "saturation_writes": (4, ""),
    "saturation_time": (86400, "s"),
    "idle_cycles": (360, ""),
    "cross_sequential": (8 * 3600, "s"),
    "cross_random": (6 * 3600, "s"),
}

Seconds = Annotated[Time, Field(ge=1, multiple_of=1)]


def _entries(table: object, path: str, known: Any, noun: str) -> Iterator[tuple[str, object]]:
    if not isinstance(table, Mapping):
        raise ValueError(
            f"{path} must be a table of {noun}s, not {table!r}. "
            "Write a limit like pts.client.iops.4k_r0.min_iops = 20000."
        )
    for name, value in table.items():
        if name not in known:
            raise ValueError(f"{path} has no {noun} {name!r}. {suggest(name, known, f'{noun}s')}")
        yield name, value


def _limits(written: object, home: str) -> Iterator[tuple[str, float]]:
    for test, cells in _entries(written, home, RESULTS, "test"):
        for cell, limits in _entries(cells, f"{home}.{test}", RESULTS[test], "cell"):
            for measure, value in _entries(limits, f"{home}.{test}.{cell}", RESULTS[test][cell], "limit"):
                key = f"{test}.{cell}.{measure}"
                if is_none(value):
                    continue
                try:
                    yield key, units.parse(value, UNITS[measure], bare=False)
                except Refused as error:
                    raise ValueError(f"{key}: {error}") from None


class Pts(Table):
    profiles: Annotated[list[Literal["client", "enterprise"]], OneOrMore, Field(min_length=1)]
    max_unsettled_cells: CountLimit
    max_stall: TimeLimit
    recovered_share: Annotated[Share, Field(gt=0)]
    jobs_per_thread: Literal[1, 2, 4, 8]
    precondition: Annotated[DriveWrites, Field(gt=0)]
    cell_duration: Seconds
    max_rounds: Annotated[int, Field(ge=WINDOW, le=25, strict=True)]
    block_sizes: Annotated[list[Size], OneOrMore]
    read_percents: Annotated[list[Annotated[int, Field(strict=True)]], OneOrMore]
    round_interval: Seconds
    saturation_writes: Annotated[DriveWrites, Field(gt=0)]
    saturation_time: Seconds
    idle_cycles: Annotated[int, Field(ge=1, le=10_000, strict=True)]
    cross_sequential: Seconds
    cross_random: Seconds
    client: dict[str, float] = Field(default={})
    """The limits, by "test.cell.measure"."""
    enterprise: dict[str, float] = Field(default={})

    @field_validator("client", "enterprise", mode="before")
    @classmethod
    def _known_cells(cls, written: object, info: ValidationInfo) -> dict[str, float]:
        return dict(_limits(written, f"pts.{info.field_name}"))

    @field_validator("block_sizes", "read_percents")
    @classmethod
    def _of_the_method(cls, values: list[int], info: ValidationInfo) -> list[int]:
        cells, sizes = MATRICES["iops"].cells, info.field_name == "block_sizes"
        known = {
            cell.block_size if sizes else cell.read_percent: f"{cell.block_size / 1024:g} KiB"
            if sizes
            else str(cell.read_percent)
            for cell in cells
        }
        if unknown := [value for value in values if value not in known]:
            raise ValueError(f"the method has no {unknown[0]}. Choose from {', '.join(known.values())}.")
        return [value for value in known if value in values]

    @model_validator(mode="after")
    def _sensible(self) -> "Pts":
        if len(set(self.profiles)) < len(self.profiles):
            raise ValueError("profiles names one twice. Keep one.")
        for key in ("round_interval", "saturation_time", "cross_sequential", "cross_random"):
            if getattr(self, key) < self.cell_duration:
                raise ValueError(f"{key} is shorter than one sample. Raise it, or lower cell_duration.")
        for key in self.limits:
            profile, test, cell, _ = key.split(".")
            if profile not in self.profiles:
                raise ValueError(f'{key} is a limit on a profile that is left out. Add it, or write "none".')
            if test in MATRICES and cell not in {each.name for each in self.cells(test)}:
                raise ValueError(
                    f"{key} is a limit on a cell that block_sizes or read_percents leaves out. "
                    'Add it, or write "none".'
                )
        return self

    @model_serializer(mode="wrap")
    def _flat(self, handler: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Every table of the record's policy holds plain values."""
        return {key: value for key, value in handler(self).items() if key not in PROFILES} | self.limits

    @property
    def limits(self) -> dict[str, float]:
        """By "profile.test.cell.measure"."""
        return {f"{name}.{key}": value for name in PROFILES for key, value in getattr(self, name).items()}

    def cells(self, test: str) -> list[Cell]:
        matrix = MATRICES[test]
        return [
            cell
            for cell in matrix.cells
            if cell in matrix.tracked
            or (cell.block_size in self.block_sizes and cell.read_percent in self.read_percents)
        ]

    def shortened(self, test: str) -> list[str]:
        """Each way in which this test does less than the method, in words."""
        found = [
            f"{key} is {units.show(getattr(self, key), unit)}, not {units.show(whole, unit)}"
            for key, (whole, unit) in _METHOD.items()
            if key in SHAPING[test] and getattr(self, key) < whole
        ]
        if test in MATRICES and len(self.cells(test)) < len(MATRICES[test].cells):
            found.append(f"{len(self.cells(test))} of {len(MATRICES[test].cells)} cells")
        return found
