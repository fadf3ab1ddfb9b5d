"""The files between a plan and its tables, and what each is made from."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from complabel.errors import ComplabelError
from complabel.experiments import costs
from complabel.experiments.plan import Job, Plan
from complabel.util.digests import TABLE_CODE, code_digest, key_of

RESULTS = "results"
# Patterns of the files that have a key, shared with the rules.
DATA = RESULTS + "/data/{dataset}-{key}.npz"
SPLIT = RESULTS + "/splits/{dataset}/{key}.npz"
TRUTH = RESULTS + "/splits/{dataset}/{key}.truth.npz"
LABELS = RESULTS + "/labels/{dataset}/{key}.npz"
KERNELS = RESULTS + "/kernels/{key}.compiled"
RECORD = RESULTS + "/runs/{dataset}/{method}-{key}.jsonl"
SUMMARY = RESULTS + "/summaries/{experiment}/{key}.json"


@dataclass(frozen=True)
class Step:
    key: str
    inputs: dict[str, Any]
    output: str
    arguments: dict[str, Any]  # for the stage's function
    seconds: float = 5.0
    memory_mb: int = 600


class Steps:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.config = plan, plan.config
        self.steps: dict[str, Step] = {}

    def step(self, key: str) -> Step:
        """A cluster job parses the workflow anew, and knows only its key."""
        for reading in dict.fromkeys([self.config.reading, *self.config.readings]):
            for name in dict.fromkeys([*self.config.run, *self.config.experiments]):
                if key in self.steps:
                    return self.steps[key]
                with suppress(ComplabelError):  # an experiment that this run does not use may not suit it
                    self.summary(name, reading)
        if key not in self.steps:
            raise ComplabelError(
                f"no experiment has the job {key}; if the configuration, the code or a file that they name "
                "changed during this run, run the same command again"
            )
        return self.steps[key]

    def records(self, name: str, reading: str | None = None) -> list[str]:
        return [self._train(job) for job in self.plan.jobs_of(name, reading)]

    def summary(self, name: str, reading: str | None = None) -> str:
        table = asdict(self.plan.table(name, reading))
        key = key_of([table, code_digest(TABLE_CODE)])
        inputs, output = {"records": self.records(name, reading)}, SUMMARY.format(experiment=name, key=key)
        return self._add(Step(key, inputs, output, {"results": RESULTS, "table": table}))

    def download(self, dataset: str) -> str:
        data = self.plan.data(dataset)
        key = key_of([dataset, data.identity])
        arguments = {"source": data.source, "mirror": self.config.mirror}
        return self._add(Step(key, {}, DATA.format(dataset=dataset, key=key), arguments))

    def _add(self, step: Step) -> str:
        return self.steps.setdefault(step.key, step).output

    def _train(self, job: Job) -> str:
        if job.key in self.steps:
            return self.steps[job.key].output
        spec, data, stored = job.spec, job.data, job.spec.to_json()
        dataset, split = spec.split.dataset, stored["split"]
        split_key, labels_key = key_of(split), key_of([split, spec.ordinary, stored["label_model"]])
        rows, truth = (pattern.format(dataset=dataset, key=split_key) for pattern in (SPLIT, TRUTH))
        labels = LABELS.format(dataset=dataset, key=labels_key)
        arguments = {"spec": split, "source": data.source, "mirror": self.config.mirror, "truth": truth}
        self._add(Step(split_key, {"data": self.download(dataset)}, rows, arguments))
        arguments = {"spec": split, "ordinary": spec.ordinary, "model": stored["label_model"]}
        self._add(Step(labels_key, {"truth": truth}, labels, arguments))
        inputs = {"split": rows, "labels": labels}
        if spec.engine == "fused":
            code = code_digest(("training/fused_engine",))
            inputs["kernels"] = self._add(Step(code, {}, KERNELS.format(key=code), {}, 30))
        arguments, cost = {"key": job.key, "spec": stored}, costs.estimate(spec, data.facts)
        return self._add(Step(job.key, inputs, f"{RESULTS}/{job.record}", arguments, *cost))
