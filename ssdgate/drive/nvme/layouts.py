"""LBA formats and namespaces."""

from ssdgate.drive import namespaces as listing
from ssdgate.drive.nvme.pages import Pages
from ssdgate.errors import DriveFailure, Refused, Unsupported
from ssdgate.protocol.nvme import formats, namespaces
from ssdgate.protocol.nvme.formats import LbaFormat

_EXTENDED_ONLY, _FIRST_BYTES, _LAST_BYTES = 0b01, 1 << 3, 1 << 4


class Layouts(Pages):
    def formats(self) -> list[LbaFormat]:
        """The LBA formats that the namespace can have."""
        return formats.listed(self.namespace())

    def format(self, to: str | int) -> None:
        """Changes the LBA format until the test ends. This erases the data, and needs `--allow-reformat`.

        `to` is a block size with any metadata and protection type, such as 4096, "512+8" or "4096+8/pi1".
        A format that the drive lacks ends the test as `unsupported`.
        """
        try:
            block_size, metadata_bytes, protection = formats.parse(str(to))
        except ValueError as error:
            raise Refused(str(error)) from None
        self._require("nvme")
        self._require("format")
        namespace = self.namespace()
        kinds, protections = namespace.page[27:29]
        fitting = [
            each.index
            for each in formats.listed(namespace)
            if (each.block_size, each.metadata_bytes) == (block_size, metadata_bytes)
        ]
        if not fitting or (protection and not protections >> protection - 1 & 1):
            raise Unsupported(f"the LBA format {to}")
        self.send(
            formats.command(
                self.nsid,
                namespace.format_index if namespace.format_index in fitting else fitting[0],
                protection=protection,
                extended=bool(metadata_bytes) and kinds & 0b11 == _EXTENDED_ONLY,
                first=bool(protection) and protections & (_FIRST_BYTES | _LAST_BYTES) == _FIRST_BYTES,
            )
        )
        now = self.namespace()
        if (now.block_size, now.metadata_bytes, now.protection_type) != (
            block_size,
            metadata_bytes,
            protection,
        ):
            raise DriveFailure(f"the drive accepted the format {to}, but Identify Namespace shows another")

    def namespaces(self, *, attached: bool = True) -> list[int]:
        """The NSIDs of the attached namespaces, or of all that exist."""
        self._require("nvme")
        found = listing.now(self._channel)
        return found.attached if attached else found.allocated

    def create_namespace(self, blocks: int, format_index: int | None = None) -> int:
        """Makes a namespace until the test ends, and returns its NSID. It needs `--allow-reformat`."""
        self._require("namespace-management")
        if not 0 < blocks < 2**64:
            raise Refused(f"a namespace cannot have {blocks} blocks. Give one or more.")
        index = self.namespace().format_index if format_index is None else format_index
        return self.send(namespaces.create(blocks, index), timeout=self._channel.deadlines.erase).result

    def delete_namespace(self, nsid: int) -> None:
        """Deletes a namespace that this test has created."""
        self._require("namespace-management")
        self.send(namespaces.delete(nsid), timeout=self._channel.deadlines.erase)

    def attach(self, nsid: int) -> None:
        """Attaches a namespace to this controller. `drive.nvme.send` can then read and write it."""
        self._require("namespace-management")
        self.send(namespaces.attach(nsid, self.controller().controller_id))

    def detach(self, nsid: int) -> None:
        """Detaches a namespace other than the one under test."""
        self._require("namespace-management")
        self.send(namespaces.detach(nsid, self.controller().controller_id))
