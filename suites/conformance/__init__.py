"""The rules of the NVMe and ATA standards that a host can test through the stock kernel."""

from ssdgate.extend import Flag, Keys, Suite, key

from .section import rules_table


class Conformance(Keys):
    """The rules of the NVMe and ATA standards."""

    strict: Flag = key(False, "a broken advisory rule fails the drive")


SUITE = Suite("conformance", keys=Conformance, position=25, report_section=rules_table, small_tests=True)
