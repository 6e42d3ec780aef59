"""IDENTIFY DEVICE. `w83` is its word 83."""

from ssdgate import Drive, ata
from ssdgate.ata import Op

from .ata_helpers import ACS2, ATA8, marked, read, returned_lba, sums_to_zero
from .rules import Due, needs, rule

_TEXTS = {"serial number": (10, 20), "firmware revision": (23, 27), "model number": (27, 47)}
# The word of what is on, the word of what is supported, and the bits that mean the same in both.
_SWITCHES = ((85, 82, 0xFFFF), (86, 83, 0x3FFF), (120, 119, 0x3FFF), (79, 78, 0x017E))


@rule(source="smartmontools, ata_read_identity")
def test_at1_identify_checksum(drive: Drive, must: Due, should: Due) -> None:
    """Byte 510 should be A5h. If it is, the 512 bytes sum to 0 modulo 256."""
    device = drive.ata.identify()
    if should.equal(device.page[510], 0xA5, "IDENTIFY, byte 510"):
        sums_to_zero(must, device.page, "IDENTIFY")


@rule(source="Linux, ata_id_is_ata, ata_id_has_lba48 and ata_id_has_fua")
def test_at2_identify_is_valid(drive: Drive, must: Due) -> None:
    """Bits 15:14 of w83, w84 and w87 are 01b. w0 bit 15 is clear, and w49 offers LBA and DMA."""
    device = drive.ata.identify()
    for word in (83, 84, 87):
        must.equal(device.word(word) >> 14, 0b01, f"IDENTIFY, bits 15:14 of w{word}")
    must.equal(device.is_packet_device, False, "IDENTIFY, w0 bit 15")
    must.hold(device.has_lba and device.has_dma, "IDENTIFY, w49", device.word(49), "bits 9 and 8")


@rule()
def test_at3_identify_strings(drive: Drive, should: Due) -> None:
    """The serial number, the firmware revision and the model number are ASCII from 20h to 7Eh."""
    page = drive.ata.identify().page
    for name, (first, end) in _TEXTS.items():
        text = page[2 * first : 2 * end]
        should.hold(
            all(0x20 <= each <= 0x7E for each in text), f"IDENTIFY, the {name}", repr(text), "20h to 7Eh"
        )


@rule()
def test_at4_capacities_agree(drive: Drive, should: Due) -> None:
    """w60 to 61 is the lesser of w100 to 103 and 0FFFFFFFh, and the last of those sectors can be read."""
    device = drive.ata.identify()
    needs(device.has_48_bit_addresses, "48-bit addresses")
    should.equal(device.sectors_28, min(device.sectors_48, 0x0FFFFFFF), "IDENTIFY, w60 to 61")
    should.succeed(read(drive, device.sectors_48 - 1))


@rule(changes=True, source="Linux, ata_id_logical_sector_size and ata_id_logical_sector_offset")
def test_at5_sector_sizes(drive: Drive, must: Due, should: Due) -> None:
    """Sectors of the size in w106 and w117 to 118 are the kernel's sectors.

    The offset in w209 should lie within a physical sector.
    """
    device = drive.ata.identify()
    needs(device.has_sector_sizes, "sector sizes in w106")
    marked(drive, 1, 2)
    sent = f"a read of sectors 1 and 2, of {device.sector_size} bytes, against the kernel's"
    must.equal(drive.read(1, 2), drive.block_layer.read(1, 2), sent)
    offset, most = device.first_sector_offset, device.logical_per_physical
    should.hold(offset < most, "IDENTIFY, w209", offset, f"an offset below {most}")


@rule()
def test_at6_world_wide_name(drive: Drive, should: Due) -> None:
    """w87 bit 8 is set, and the world wide name in w108 to 111 starts with 5."""
    device = drive.ata.identify()
    needs(device.major_version >= ATA8 or device.has_world_wide_name, "ATA8-ACS")
    name = device.world_wide_name
    should.equal(device.has_world_wide_name, True, "IDENTIFY, w87 bit 8")
    should.hold(
        name[0] == "5" and int(name[1:], 16), "IDENTIFY, w108 to 111", name, "5, and then not only zeroes"
    )


@rule()
def test_at7_only_supported_features_are_on(drive: Drive, should: Due) -> None:
    """No feature is on that is not supported: w85 against w82, w86 against w83, w120 and w79 likewise."""
    device = drive.ata.identify()
    for on, supported, bits in _SWITCHES:
        extra = device.word(on) % 0xFFFF & ~device.word(supported) & bits
        should.hold(
            not extra, f"IDENTIFY, w{on}", f"the bits {extra:#06x}", f"only bits that w{supported} has"
        )


@rule()
def test_at8_solid_state_words(drive: Drive, should: Due) -> None:
    """w217 is 1. Zeroes after TRIM are promised only with TRIM, and with deterministic reads."""
    device = drive.ata.identify()
    needs(device.major_version >= ACS2 or device.rotation_rate, "ACS-2")
    should.equal(device.rotation_rate, 1, "IDENTIFY, w217")
    if device.reads_zeroes_after_trim:
        should.equal(device.is_deterministic_after_trim, True, "IDENTIFY with w69 bit 5, w69 bit 14")
        should.equal(device.has_trim, True, "IDENTIFY with w69 bit 5, w169 bit 0")


@rule(source="Linux, ata_hpa_resize")
def test_at40_native_max_address(drive: Drive, must: Due, should: Due) -> None:
    """The native max address is the capacity less one, or more where a part is hidden.

    For GET NATIVE MAX ADDRESS EXT, 78h, that is advisory.
    """
    device = drive.ata.identify()
    offered = {Op.READ_NATIVE_MAX_ADDRESS_EXT: must} if device.has_protected_area else {}
    offered |= {Op.ACCESSIBLE_MAX_ADDRESS: should} if device.has_accessible_max_address else {}
    needs(offered and device.has_48_bit_addresses, "a native max address")
    for opcode, due in offered.items():
        command, last = ata.non_data(opcode, extended=True), device.sectors - 1
        if due.succeed(command):
            address = returned_lba(drive, command)
            due.hold(address >= last, command.name, address, f"{last} or more")
