"""Sustained random writes on a full drive, by the method of AnandTech's reviews."""

from ssdgate.extend import Suite, SustainedPlot

SUITE = Suite(
    "consistency",
    plans=["release", "qualification"],
    position=50,
    plot=SustainedPlot("Sustained random writes", switch="Spare area"),
)
