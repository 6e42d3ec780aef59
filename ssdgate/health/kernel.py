"""What the kernel's lines about a drive mean."""

import re
from collections.abc import Iterable

# Whole phrases: "reset" alone is also in advice, such as "reset may be required to take effect".
_RECOVERY = re.compile(
    r"\btimeout\b(?! set)|timed out|timing out"
    r"|resetting controller|reset controller|after slot reset|controller is down|Device not ready"
    r"|Abort status|Disabling device|Removing after|default/read/poll queues|starting error recovery"
    r"|no (?:usable|available) path|IO queues lost|identifiers changed for nsid"
    r"|exception Emask|EH complete|SATA link (?:up|down)|resetting link|(?:reset|COMRESET|SRST) failed"
    r"|device reset occurred|attempting (?:task abort|\w+ reset)|Device offlined"
)
_CUT = re.compile(
    r"(?P<orderly>Stopping disk)|SATA link down|controller is down|exception Emask"
    r"|hostbyte=DID_(?:NO_CONNECT|BAD_TARGET)"
)


def is_recovery(line: str) -> bool:
    return bool(_RECOVERY.search(line))


def shows_surprise(lines: Iterable[str]) -> bool:
    """Whether the kernel lost the drive before it had shut the drive down."""
    first = next(filter(None, map(_CUT.search, lines)), None)
    return bool(first and not first["orderly"])
