"""The keys of the `pts` suite."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator, model_serializer, model_validator

from ssdgate import Policy, show
from ssdgate.extend import (
    Count,
    CountLimit,
    DriveWrites,
    Keys,
    OneOrMore,
    Share,
    Size,
    Time,
    TimeLimit,
    is_none,
    key,
    read_quantity,
    steady,
    suggest,
)

from .method import KIB, MATRICES, PROFILES, READ_PERCENTS, RESULTS, SIZES_KIB, UNITS, Cell

_ROUNDS = ("precondition", "cell_duration", "max_rounds", "block_sizes", "read_percents")
_SHORTENING = {
    "iops": _ROUNDS,
    "throughput": _ROUNDS,
    "latency": _ROUNDS,
    "write_saturation": ("cell_duration", "round_interval", "saturation_writes", "saturation_time"),
    "host_idle_recovery": ("cell_duration", "round_interval", "max_rounds", "idle_cycles"),
    "cross_stimulus_recovery": ("cell_duration", "cross_sequential", "cross_random"),
}
"""The keys that can shorten each test."""
_TIMES = ("cell_duration", "round_interval", "saturation_time", "cross_sequential", "cross_random")
_shape = partial(key, shapes_workload=True)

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
                    yield key, read_quantity(value, UNITS[measure])
                except ValueError as error:
                    raise ValueError(f"{key}: {error}") from None


class Pts(Keys):
    """Performance at steady state. A run with less than the default lengths is marked as shortened."""

    profiles: Annotated[list[Literal["client", "enterprise"]], OneOrMore, Field(min_length=1)] = key(
        ["client", "enterprise"], "each test runs once for each"
    )
    max_unsettled_cells: CountLimit = key(0, 'tracked cells that never become steady; "none" only reports')
    max_stall: TimeLimit = key("2 s", "in any workload of the test")
    recovered_share: Annotated[Share, Field(gt=0)] = _shape(
        "95 %", "of the first rate, to count as recovered"
    )
    jobs_per_thread: Literal[1, 2, 4, 8] = _shape(1, "they share the thread's queue depth; for a slow host")
    precondition: Annotated[DriveWrites, Field(gt=0)] = _shape(2, "times the capacity")
    cell_duration: Seconds = _shape("60 s", "of one cell, and of one sample of a continuous write")
    max_rounds: Annotated[Count, Field(ge=steady.WINDOW, le=25)] = _shape(25, "to become steady")
    block_sizes: Annotated[list[Size], OneOrMore] = _shape(
        [f"{kib} KiB" for kib in SIZES_KIB], "tracked cells always run"
    )
    read_percents: Annotated[list[Annotated[int, Field(strict=True)]], OneOrMore] = _shape(
        list(READ_PERCENTS), "tracked cells always run"
    )
    round_interval: Seconds = _shape("30 min", "between the rounds of a continuous write")
    saturation_writes: Annotated[DriveWrites, Field(gt=0)] = _shape(4, "times the capacity")
    saturation_time: Seconds = _shape("24 h", "the longest write saturation test")
    idle_cycles: Annotated[Count, Field(ge=1, le=10_000)] = _shape(360, "bursts for each idle time")
    cross_sequential: Seconds = _shape("8 h", "of each sequential phase of cross-stimulus recovery")
    cross_random: Seconds = _shape("6 h", "of its random phase")
    client: dict[str, float] = key({}, "limits on cells, like pts.client.iops.4k_r0.min_iops = 20000")
    enterprise: dict[str, float] = key({}, "the same for this profile")

    @field_validator("client", "enterprise", mode="before")
    @classmethod
    def _known_cells(cls, written: object, info: ValidationInfo) -> dict[str, float]:
        return dict(_limits(written, f"pts.{info.field_name}"))

    @field_validator("block_sizes", "read_percents")
    @classmethod
    def _of_the_method(cls, values: list[int], info: ValidationInfo) -> list[int]:
        known = {percent: str(percent) for percent in READ_PERCENTS}
        if info.field_name == "block_sizes":
            known = {int(kib * KIB): f"{kib} KiB" for kib in SIZES_KIB}
        if unknown := [value for value in values if value not in known]:
            raise ValueError(f"the method has no {unknown[0]}. Choose from {', '.join(known.values())}.")
        return [value for value in known if value in values]

    @model_validator(mode="after")
    def _sensible(self) -> "Pts":
        if len(set(self.profiles)) < len(self.profiles):
            raise ValueError("profiles names one twice. Keep one.")
        for name in _TIMES:
            if getattr(self, name) < self.cell_duration:
                raise ValueError(f"{name} is shorter than one sample. Raise it, or lower cell_duration.")
        for name in self.limits:
            profile, test, cell, _ = name.split(".")
            if profile not in self.profiles:
                raise ValueError(f'{name} is a limit on a profile that is left out. Add it, or write "none".')
            if test in MATRICES and cell not in {each.name for each in self.cells(test)}:
                raise ValueError(
                    f"{name} is a limit on a cell that block_sizes or read_percents leaves out. "
                    'Add it, or write "none".'
                )
        return self

    def check_against(self, policy: Policy) -> None:
        for name in self.limits:
            test = name.split(".")[1].replace("_", "-")
            if test.endswith("-recovery") and test not in policy.plan.include:
                raise ValueError(
                    f'pts.{name} is a limit on a test that is left out. Add "{test}" to plan.include.'
                )

    @model_serializer(mode="wrap")
    def _flat(self, handler: Callable[["Pts"], dict[str, Any]]) -> dict[str, Any]:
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
        method, found = Pts(), []
        for name in _SHORTENING[test]:
            used, whole, unit = getattr(self, name), getattr(method, name), "s" if name in _TIMES else ""
            if not isinstance(whole, list) and used < whole:
                found.append(f"{name} is {show(used, unit)}, not {show(whole, unit)}")
        if test in MATRICES and len(self.cells(test)) < len(MATRICES[test].cells):
            found.append(f"{len(self.cells(test))} of {len(MATRICES[test].cells)} cells")
        return found
