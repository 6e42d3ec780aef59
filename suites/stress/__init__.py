"""No data is lost at depth, in races, through resets, or when garbage collection moves it."""

from typing import Annotated

from pydantic import Field

from ssdgate.extend import Keys, Period, Size, Suite, key


class Stress(Keys):
    """Checked commands at depth, on a drive in steady state."""

    duration: Period = key("3 min", "of each load", shapes_workload=True, shortens=True)
    span: Annotated[Size, Field(ge=2**20, le=2**30)] = key(
        "16 MiB", "that the loads write: 1 MiB to 1 GiB, and up to 1/4 of the drive", shapes_workload=True
    )
    queue_depth: Annotated[int, Field(ge=2, le=32, strict=True)] = key(
        32, "commands in flight: 2 to 32", shapes_workload=True
    )


SUITE = Suite(
    "stress",
    keys=Stress,
    plans=["nightly", "release", "qualification"],
    position=55,
    shaped_by=["consistency.min_drive_writes"],  # the length of the preconditioning
)
