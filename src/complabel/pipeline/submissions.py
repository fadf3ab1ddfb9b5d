"""Packing training jobs into few cluster submissions, each of which runs its jobs one after another."""

import sys
from typing import Any

from complabel.errors import ComplabelError
from complabel.pipeline.steps import Step

_START_SECONDS = 20  # charged to each job, so that no submission holds very many
_WANTED = 40  # submissions for a whole run, as far as the two bounds allow
_SHORTEST, _LONGEST = 300, 3600  # estimated seconds of work in a submission


class Submissions:
    """Snakemake's own grouping counts jobs, whose lengths differ a hundredfold here."""

    def __init__(self, workflow: Any, planned: list[Step]) -> None:
        self.workflow = workflow
        self.capacity = min(max(sum(map(_weight, planned)) / _WANTED, _SHORTEST), _LONGEST)
        self.loads: list[float] = []
        self.names: dict[str, str] = {}

    def group(self, job: Step) -> str:
        if job.key not in self.names:
            # Inside a submission, the jobs at hand already are one group.
            name = "batch" if self.workflow.remote_exec else f"batch{self._place(_weight(job)) + 1}"
            self.names[job.key] = name
            # Jobs that do not depend on each other are submitted together only up to this number.
            settings = self.workflow.group_settings
            settings.group_components = {name: sys.maxsize, **settings.group_components}
        return self.names[job.key]

    def turn(self, wildcards: Any) -> int:
        """A submission has one turn, so it needs one core, and the memory of its largest job."""
        return int(self.workflow.non_local_exec_or_dryrun or self.workflow.remote_exec)

    def _place(self, weight: float) -> int:
        for index, load in enumerate(self.loads):
            if load + weight <= self.capacity:
                self.loads[index] += weight
                return index
        self.loads.append(weight)
        return len(self.loads) - 1


def gpus_a_job(device: str, offered: int | None) -> int | None:
    """`--config` replaces a profile's whole `config:`, which would quietly move a GPU run to the CPU."""
    if device.startswith("cuda"):
        return 1
    if offered:
        raise ComplabelError(
            f"this run is given GPUs, but its device is {device}; add device=cuda to --config, "
            "which replaces a profile's own"
        )
    return None


def _weight(job: Step) -> float:
    return job.seconds + _START_SECONDS
