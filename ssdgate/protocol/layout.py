"""A page, declared field by field."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from ssdgate.protocol.commands import ascii_field, number, require_length

_Page = TypeVar("_Page", bound="Layout")


@dataclass(frozen=True)
class Layout:
    """The base of a frozen dataclass that describes a page. Give each field a type and a `Layout.at`."""

    @staticmethod
    def at(
        offset: int, width: int = 1, bits: int | range | None = None, to: Callable[[int], Any] | None = None
    ) -> Any:
        """The `width` bytes at `offset`: a `str`, or a little-endian `int` or `bool`.

        `bits` takes one bit of the number, or a range of bits. `to` turns the number into another value.
        """
        taken = range(bits, bits + 1) if isinstance(bits, int) else range(8 * width) if bits is None else bits
        if offset < 0 or taken.step != 1 or not 0 <= taken.start < taken.stop <= 8 * width:
            raise ValueError(f"no field has offset={offset}, width={width}, bits={bits}. Widths count bytes.")
        return field(metadata={"place": (offset, width, taken, to)})

    @classmethod
    def read(cls: type[_Page], page: bytes, /, **others: Any) -> _Page:
        """Decodes the page. `others` are the values of the fields that have no `Layout.at`."""
        for each in (each for each in fields(cls) if each.metadata):
            offset, width, bits, to = each.metadata["place"]
            require_length(page, offset + width, f"the page with {cls.__name__}.{each.name}")
            if each.type in (str, "str") and not to:
                others[each.name] = ascii_field(page[offset : offset + width])
            else:
                convert = to or (bool if each.type in (bool, "bool") else int)
                others[each.name] = convert(number(page, offset, width) % (1 << bits.stop) >> bits.start)
        return cls(**others)
