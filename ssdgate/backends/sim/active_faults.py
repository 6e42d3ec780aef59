"""The faults that a simulated drive has at the moment."""

from collections.abc import Mapping
from typing import TypeVar

_Value = TypeVar("_Value")


class Faults(set[str]):
    """The drive's own, and that of the image that runs. All parts of a drive share one, and see it change."""

    def choose(self, by_fault: Mapping[str, _Value], usual: _Value) -> _Value:
        return next((value for fault, value in by_fault.items() if fault in self), usual)
