"""Features, power states, events, and what the drive does in the background."""

from functools import partial

from ssdgate.access.waiting import follow
from ssdgate.drive.nvme.sender import NvmeSender
from ssdgate.errors import NotRun, Refused, Unsupported
from ssdgate.protocol.commands import Reply
from ssdgate.protocol.nvme import commands, features, identify, logs, self_test
from ssdgate.protocol.nvme.features import Feature, Select

_POWER_STATE_BITS = 0x1F
_CAPABILITIES = {0x06: "write-cache", 0x10: "thermal-management"}


class Features(NvmeSender):
    def _get(self, feature: int, select: int, nsid: int, cdw11: int) -> Reply:
        build = partial(features.get, feature, select, nsid=nsid, cdw11=cdw11)
        command = self._built("feature-select" if select else "nvme", build)
        self._require(_CAPABILITIES.get(feature, "nvme"))
        return self._send_optional(command, None if feature in list(Feature) else f"feature {feature:02X}h")

    def get_feature(
        self, feature: int, *, nsid: int = 0, cdw11: int = 0, select: int = Select.CURRENT
    ) -> int:
        """Returns the feature's current value, or what a `features.Select` names."""
        return self._get(feature, select, nsid, cdw11).result

    def get_feature_data(
        self, feature: int, *, nsid: int = 0, cdw11: int = 0, select: int = Select.CURRENT
    ) -> bytes:
        """Returns the data of a feature that has some, such as the timestamp."""
        return self._get(feature, select, nsid, cdw11).data

    def set_feature(
        self, feature: int, value: int, *, nsid: int = 0, data: bytes = b"", save: bool = False
    ) -> None:
        """Sets a feature. ssdgate puts a standard feature back when the test ends, also its saved value."""
        build = partial(features.set, feature, value, nsid=nsid, data=data, save=save)
        command = self._built("feature-select" if save else "nvme", build)
        self._require(_CAPABILITIES.get(feature, "nvme"))
        self.send(command)

    def power_state(self) -> int:
        """The number of the power state that the drive is in."""
        return self.get_feature(Feature.POWER_MANAGEMENT) & _POWER_STATE_BITS

    def set_power_state(self, state: int) -> None:
        """Until the test ends. The drive leaves a state for I/O that needs another, or on its APST timer."""
        if not 0 <= state <= _POWER_STATE_BITS:
            raise Refused(f"there is no power state {state}. Give 0 to 31.")
        self._require("power-states")
        if state >= identify.controller(self._interface.pages["controller"]).power_state_count:
            raise Unsupported(f"power state {state}")
        self.set_feature(Feature.POWER_MANAGEMENT, state)

    def start_self_test(self, *, extended: bool = False, nsid: int | None = None) -> None:
        """Starts a self-test and does not wait. One that still runs when the test ends is aborted."""
        self._require("nvme")
        self._require("self-test")
        self.undo_with(self_test.abort())
        self.send(self_test.start(self.nsid if nsid is None else nsid, extended=extended))

    def abort_self_test(self) -> None:
        """Aborts the self-test that runs, if one does."""
        self._require("self-test")
        self.send(self_test.abort())

    def wait_for_sanitize(self) -> list[logs.SanitizeLog]:
        """Reads the Sanitize Status log until no sanitize runs, and returns every reading."""
        seen: list[logs.SanitizeLog] = []

        def progress() -> float | None:
            page = self.send(commands.get_log(commands.Log.SANITIZE, logs.SANITIZE_LENGTH)).data
            with self._channel.watching():
                seen.append(logs.sanitize(page))
            return seen[-1].progress if seen[-1].state == "running" else None

        if progress() is not None:
            deadlines, overwrites = self._channel.deadlines, seen[0].cdw10 & 7 == commands.Sanitize.OVERWRITE
            deadline_s = deadlines.overwrite if overwrites else deadlines.erase
            follow(self._channel, "sanitize", progress, deadline_s, deadlines.erase_progress)
        return seen

    def events(self) -> list[int]:
        """Dword 0 of each asynchronous event since the last call. Linux keeps most notices to itself."""
        self._require("nvme")
        if not (events := getattr(self._channel.backend, "events", None)):
            raise NotRun("this backend does not pass asynchronous events on.")
        return list(events())
