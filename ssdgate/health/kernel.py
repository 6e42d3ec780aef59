"""Which of the kernel's lines about a drive mean a timeout, a reset or error recovery."""

import re

_RECOVERY = re.compile(
    r"timeout|timed out|timing out|reset|exception Emask|EH complete|SATA link (?:up|down)"
    r"|controller is down|Device not ready|Abort status|Disabling device|Removing after"
    r"|default/read/poll queues",
    re.IGNORECASE,
)
_ROUTINE = re.compile(r"Shutdown timeout set|D3 entry latency", re.IGNORECASE)


def is_recovery(line: str) -> bool:
    return bool(_RECOVERY.search(line)) and not _ROUTINE.search(line)
