"""Features, power states and events."""

from ssdgate.drive.nvme.sender import NvmeSender
from ssdgate.errors import NotRun
from ssdgate.protocol.nvme import commands


class Features(NvmeSender):
    def get_feature(self, feature: int, *, nsid: int = 0, cdw11: int = 0) -> int:
        """Returns the feature's current value."""
        return self.send(commands.get_feature(feature, nsid=nsid, cdw11=cdw11)).result

    def set_feature(self, feature: int, value: int, *, nsid: int = 0, data: bytes = b"") -> None:
        """Sets a feature. ssdgate puts a standard feature back when the test ends."""
        self.send(commands.set_feature(feature, value, nsid=nsid, data=data))

    def events(self) -> list[int]:
        """Dword 0 of each asynchronous event since the last call. Linux keeps most notices to itself."""
        self._require("nvme")
        if not (events := getattr(self._channel.backend, "events", None)):
            raise NotRun("this backend does not pass asynchronous events on.")
        return list(events())
