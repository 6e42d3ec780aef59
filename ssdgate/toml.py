"""A user's TOML file."""

import sys
from pathlib import Path
from typing import Any

from ssdgate.errors import Refused
from ssdgate.text import read_text

if sys.version_info >= (3, 11):
    from tomllib import loads as loads
else:
    from tomli import loads as loads

_MAX_FILE_BYTES = 2**20


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return loads(read_text(path, _MAX_FILE_BYTES))
    except RecursionError:
        raise Refused(f"{path} is nested too deeply. Check that it is the right file.") from None
    except ValueError as error:
        hint = 'Check that line: a text or a quantity needs quotes, like "500 ms".'
        raise Refused(f"{path} is not valid TOML: {error}. {hint}") from None
