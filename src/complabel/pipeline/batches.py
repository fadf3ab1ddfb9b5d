"""Packing training jobs into batches, so that one process, or one cluster submission, trains many.

Snakemake sees batches and not records, because a rule cannot have a varying number of outputs. A batch's
output is a receipt that lists its records. The records alone say what is finished: those that no receipt
lists as they are now, such as copied ones, get a new receipt here.
"""

import json
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path

from snakemake.logging import logger

from complabel.experiments import costs
from complabel.experiments.plan import Job
from complabel.pipeline.paths import RECEIPT, RESULTS, modified, write_receipt
from complabel.util.digests import key_of

# Estimated seconds of training in a batch: enough to be worth its start, and few enough for any queue.
_SHORTEST = {"fused": 60, "hybrid": 120, "torch": 120}
_SHORTEST_SUBMISSION, _LONGEST = 300, 3600


@dataclass(frozen=True)
class Member:
    job: Job
    seen: int | None  # when its record was last written, as the planning found it
    seconds: float
    memory_mb: int

    @property
    def record(self) -> str:
        return f"{RESULTS}/{self.job.record}"

    @property
    def details(self) -> str | None:
        return self.job.details and f"{RESULTS}/{self.job.details}"


@dataclass
class JobBatch:
    name: str
    members: list[Member] = field(default_factory=list)
    is_finished: bool = False

    @property
    def receipt(self) -> str:
        return RECEIPT.format(batch=self.name)

    @property
    def seconds(self) -> float:
        return sum(member.seconds for member in self.members)


class Batches:
    """`workers` batches run at once. With `is_forced`, finished jobs are trained again."""

    def __init__(self, workers: int, on_cluster: bool, is_forced: bool) -> None:
        self.workers, self.on_cluster, self.is_forced = workers, on_cluster, is_forced
        self.named: dict[str, JobBatch] = {}
        self._of_job: dict[tuple[str, str | None], JobBatch] = {}
        self._launch = secrets.token_hex(3)  # so that no file of an earlier launch looks like this one's

    def of(self, experiment: str, jobs: list[Job]) -> list[JobBatch]:
        """A job that several experiments share is packed once, with the first of them."""
        pending, unlisted = [], []
        for identity, job in {(job.record, job.details): job for job in jobs}.items():
            if identity in self._of_job:
                continue
            member = Member(
                job, modified(f"{RESULTS}/{job.record}"), *costs.estimate(job.spec, job.data.facts)
            )
            lacks_details = member.details and not modified(member.details)
            if member.seen is None or lacks_details or self.is_forced:
                pending.append(member)
            elif name := self._receipts.get((member.record, member.seen)):
                self._add(name, [member], is_finished=True)
            else:
                unlisted.append(member)
        if pending:
            logger.info(f"{experiment}: {len(pending)} of {len(jobs)} jobs to train")
        if unlisted:
            self._adopt(experiment, unlisted)
        for members in self._packed(pending):
            self._add(f"{experiment}-{len(self.named) + 1}-{self._launch}", members, is_finished=False)
        names = {self._of_job[job.record, job.details].name for job in jobs}
        return [self.named[name] for name in sorted(names)]

    def pending(self) -> list[JobBatch]:
        return [batch for batch in self.named.values() if not batch.is_finished]

    @cached_property
    def _receipts(self) -> dict[tuple[str, int], str]:
        """The batch that wrote a record at a time."""
        found: dict[tuple[str, int], str] = {}
        for path in sorted(Path().glob(RECEIPT.format(batch="[!.]*"))):
            with suppress(OSError, ValueError, AttributeError):  # a damaged receipt's records are adopted
                found |= dict.fromkeys(json.loads(path.read_bytes()).items(), path.stem)
        return found

    def _add(self, name: str, members: list[Member], is_finished: bool) -> JobBatch:
        batch = self.named.setdefault(name, JobBatch(name, [], is_finished))
        batch.members += members
        self._of_job |= {(member.job.record, member.job.details): batch for member in members}
        return batch

    def _adopt(self, experiment: str, members: list[Member]) -> None:
        times = {member.record: member.seen or 0 for member in members}
        batch = self._add(f"{experiment}-{key_of(times)}", members, is_finished=True)
        write_receipt(batch.receipt, times)
        # It is as old as its newest record, so tables that were made from these records stay current.
        os.utime(batch.receipt, ns=(max(times.values()),) * 2)

    def _packed(self, members: list[Member]) -> Iterator[list[Member]]:
        """Each takes a share of the work that is left, so the last are short and the workers end together."""
        left = sum(member.seconds for member in members)
        for engine, alike in groupby(_neighbours(members), lambda member: member.job.spec.engine):
            shortest = _SHORTEST_SUBMISSION if self.on_cluster else _SHORTEST[engine]
            batch: list[Member] = []
            room = 0.0
            for member in alike:
                if member.seconds > room:
                    if batch:
                        yield batch
                    batch, room = [], min(max(left / (1.25 * self.workers), shortest), _LONGEST)
                batch.append(member)
                room, left = room - member.seconds, left - member.seconds
            yield batch


def _neighbours(members: Iterable[Member]) -> list[Member]:
    """Jobs of one engine side by side, among them those on the same rows, and long ones first."""
    groups: dict[object, list[Member]] = {}
    for member in members:
        groups.setdefault((member.job.spec.engine, member.job.spec.split), []).append(member)
    ordered = sorted(groups.values(), key=lambda group: (group[0].job.spec.engine, -group[0].seconds))
    return [member for group in ordered for member in group]
