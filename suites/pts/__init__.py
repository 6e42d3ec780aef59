"""Performance at steady state, by the method of the SNIA Performance Test Specification (PTS)."""

from ssdgate.extend import Suite

from . import section, stored
from .keys import Pts

SUITE = Suite(
    "pts",
    keys=Pts,
    plans=["qualification"],
    position=80,
    opt_ins=["host-idle-recovery", "cross-stimulus-recovery"],
    report_section=section.html,
    remarks=stored.remarks,
    more_values=stored.cells,
    compared_as=stored.compared_as,
)
