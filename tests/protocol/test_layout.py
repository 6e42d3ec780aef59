from dataclasses import astuple, dataclass

import pytest

from ssdgate.nvme import Layout
from ssdgate.protocol.commands import MalformedPage


@dataclass(frozen=True)
class Page(Layout):
    name: str = Layout.at(0, 4)
    count: int = Layout.at(4, 2)
    middle: int = Layout.at(4, 2, bits=range(4, 12))
    top: bool = Layout.at(4, 2, bits=15)
    low: "bool" = Layout.at(4, bits=1)  # noqa: RUF009  (as a postponed annotation)
    seconds: float = Layout.at(6, to=lambda tenths: tenths / 10)


def test_each_kind_of_field():
    page = Page.read(b"ab \0\xcd\xab\x0f")
    assert astuple(page) == ("ab", 0xABCD, 0xBC, True, False, 1.5)
    assert page.top is True and page.low is False


def test_a_short_page_names_the_field_that_it_lacks():
    with pytest.raises(MalformedPage, match=r"Page\.seconds has 6 bytes, not 7"):
        Page.read(bytes(6))


@pytest.mark.parametrize(
    "place", [(-1,), (0, 0), (0, 1, 8), (0, 2, range(9, 17)), (0, 1, range(7, 4)), (0, 1, range(0, 8, 2))]
)
def test_a_field_that_cannot_exist_is_refused(place):
    with pytest.raises(ValueError, match="no field has"):
        Layout.at(*place)
