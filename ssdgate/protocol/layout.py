"""A page, declared field by field."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from ssdgate.protocol.commands import ascii_field, require_length

_Page = TypeVar("_Page", bound="Layout")


@dataclass(frozen=True)
class Layout:
    """The base of a frozen dataclass that describes a page. Give each field a type and a `Layout.at`."""

    @staticmethod
    def at(
        offset: int, width: int = 1, bits: int | range | None = None, to: Callable[[int], Any] | None = None
    ) -> Any:
        """The `width` bytes at `offset`: a `str`, `bytes`, or a little-endian `int` or `bool`.

        `bits` takes one bit of the number, or a range of bits. `to` turns the number into another value.
        """
        taken = range(bits, bits + 1) if isinstance(bits, int) else range(8 * width) if bits is None else bits
        if offset < 0 or taken.step != 1 or not 0 <= taken.start < taken.stop <= 8 * width:
            raise ValueError(f"no field has offset={offset}, width={width}, bits={bits}. Widths count bytes.")
        return field(metadata={"place": (offset, width, taken, to)})

    @staticmethod
    def numbers(offset: int, width: int, count: int) -> Any:
        """A tuple of `count` little-endian numbers from `offset` on, each of `width` bytes."""
        starts, end = range(0, 8 * width * count, 8 * width), 256**width
        return Layout.at(offset, width * count, to=lambda row: tuple((row >> at) % end for at in starts))

    @classmethod
    def read_all(cls: type[_Page], table: bytes, width: int, /) -> list[_Page]:
        """Decodes a table whose entries have `width` bytes each."""
        return [cls.read(table[at : at + width]) for at in range(0, len(table) - width + 1, width)]

    @classmethod
    def read(cls: type[_Page], page: bytes, /, **others: Any) -> _Page:
        """Decodes the page. `others` are the values of the fields that have no `Layout.at`."""
        for each in (each for each in fields(cls) if each.metadata):
            offset, width, bits, to = each.metadata["place"]
            if len(raw := page[offset : offset + width]) < width:
                require_length(page, offset + width, f"the page with {cls.__name__}.{each.name}")
            if each.type in (str, "str") and not to:
                others[each.name] = ascii_field(raw)
            elif each.type in (bytes, "bytes") and not to:
                others[each.name] = raw
            else:
                convert = to or (bool if each.type in (bool, "bool") else int)
                others[each.name] = convert(int.from_bytes(raw, "little") % (1 << bits.stop) >> bits.start)
        return cls(**others)
