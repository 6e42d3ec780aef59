"""Log C0h of the OCP Datacenter NVMe SSD Specification 2.0, and its entry in the UUID list."""

from ssdgate.protocol.commands import MalformedPage, number, require_page

LENGTH = 512
GUID = bytes.fromhex("AFD514C97C6F4F9CA4F2BFEA2810AFC5")[::-1]
UUID = bytes.fromhex("C194D55BE0944794A21D29998F56BE6F")

# Offset and length.
FIELDS = {
    "media_written_bytes": (0, 16),
    "media_read_bytes": (16, 16),
    "bad_user_blocks": (32, 6),
    "bad_system_blocks": (40, 6),
    "xor_recoveries": (48, 8),
    "uncorrectable_reads": (56, 8),
    "soft_ecc_errors": (64, 8),
    "end_to_end_detected": (72, 4),
    "end_to_end_corrected": (76, 4),
    "system_data_used_percent": (80, 1),
    "refreshes": (81, 7),
    "max_erase_count": (88, 4),
    "min_erase_count": (92, 4),
    "throttle_events": (96, 1),
    "throttle_status": (97, 1),
    "pcie_correctable_errors": (104, 8),
    "incomplete_shutdowns": (112, 4),
    "free_blocks_percent": (120, 1),
    "capacitor_health": (128, 2),
    "unaligned_io": (136, 8),
    "security_version": (144, 8),
    "blocks_in_use": (152, 8),
    "power_loss_protection_starts": (160, 16),
    "endurance_estimate_bytes": (176, 16),
    "pcie_link_retrains": (192, 8),
    "log_version": (494, 2),
}


def smart(page: bytes) -> dict[str, int] | None:
    """None for another vendor's log: C0h is a vendor-specific identifier."""
    if page[496:LENGTH] != GUID:
        return None
    return {name: number(page, *place) for name, place in FIELDS.items()}


def required_smart(page: bytes) -> dict[str, int]:
    """Of a drive that has shown this log before."""
    if (found := smart(page)) is None:
        raise MalformedPage("log C0h no longer carries the OCP identifier, as it did when the run began")
    return found


def lists_uuid(page: bytes) -> bool:
    """Whether the UUID List page of Identify has the OCP's UUID in one of its entries."""
    require_page(page, 4096, "the UUID list")
    return any(page[at + 16 : at + 32] == UUID for at in range(32, 4096, 32))
