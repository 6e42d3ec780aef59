"""What the drive has promised to keep is still there after its power is cut without warning."""

from ssdgate.extend import Suite

from . import section

SUITE = Suite("powerloss", plans=["qualification"], position=90, summary_section=section.html)
