"""The state of the ATA Security feature set."""

from ssdgate.protocol.ata.security import PASSWORD

_OURS, _FOREIGN = (text.encode().ljust(32, b"\0") for text in (PASSWORD, "not ours"))
_LEFT_SET = {"leftover-password": _OURS, "locked": _OURS, "foreign-password": _FOREIGN}


class Security:
    def __init__(self, quirks: frozenset[str]) -> None:
        self.password = next((_LEFT_SET[name] for name in _LEFT_SET if name in quirks), None)
        self.locked = bool(quirks & {"locked", "foreign-password"})
        self.frozen, self.sanitize_frozen = "frozen" in quirks, "sanitize-frozen" in quirks
        self.attempts_left = 5
        self.prepared = False
        """ERASE PREPARE was the last thing that the drive received."""

    def power_on(self) -> None:
        """The host's firmware freezes a drive only while the host boots."""
        self.locked, self.attempts_left = bool(self.password), 5
        self.frozen = self.sanitize_frozen = False

    @property
    def word(self) -> int:
        """Word 128 of IDENTIFY DEVICE."""
        flags = (True, self.password, self.locked, self.frozen, not self.attempts_left, True)
        return sum(bool(flag) << bit for bit, flag in enumerate(flags))

    def accepts(self, payload: bytes) -> bool:
        """There is no master password."""
        if self.frozen or not self.attempts_left or len(payload) != 512:
            return False
        right = not payload[0] & 1 and payload[2:34] == self.password
        self.attempts_left -= self.locked and not right
        return right
