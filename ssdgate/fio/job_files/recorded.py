"""The job file that a run recorded, in a form that does not depend on the release that wrote it."""

import re
from pathlib import Path

from ssdgate.fio.job import MEASURING_OPTIONS
from ssdgate.fio.job_files import placement
from ssdgate.fio.job_files.lines import Line
from ssdgate.fio.job_files.sections import Section
from ssdgate.workload.kinds import Region


def load_options(text: str, whole: Region) -> list[dict[str, str]]:
    """For each job, the options that shape its load."""
    jobs = []
    for body in re.split(r"(?m)^\[.*\]$", text)[1:]:
        job = Section("", Line(0, Path(), 0, ""), dict(re.findall(r"(?m)^([^=\n]+)=(.*)$", body)))
        if "offset_increment" in job.options:
            job.options["offset_increment"] = str(placement.step(job, whole))
        left_out = ("randseed", *MEASURING_OPTIONS, *job.of_other_engines)
        jobs.append({name: value for name, value in job.options.items() if name not in left_out})
    return jobs
