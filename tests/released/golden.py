"""Golden runs: what each version of the numerics computes.

`PYTHONPATH=tests python -m released.golden` adds the runs that golden.json lacks. It changes no stored one.
"""

import json
import tempfile
from contextlib import chdir
from functools import cache
from pathlib import Path

from threadpoolctl import threadpool_limits

from complabel.data import store
from complabel.experiments.labelling import draw_labels
from complabel.experiments.runs import pose_trial, train_job
from complabel.experiments.splits import split_rows
from complabel.training.engines import train
from complabel.util.environment import describe_environment
from planning import plan_of

HERE = Path(__file__).parent
CONFIG, STORED = (HERE / "golden.yaml").read_text(encoding="utf-8"), HERE / "golden.json"
EXPERIMENTS = ["every-method", "every-model", "every-label-model", "skipping-zeros"]


@cache
def planned():
    """Record name -> its spec and its data's source, on each engine that can train it."""
    jobs = {}
    with chdir(HERE / "own"):
        for engine in ("auto", "torch"):
            plan = plan_of(CONFIG, {"run": EXPERIMENTS, "engine": engine})
            for cell in (cell for name in EXPERIMENTS for cell in plan.table(name).cells):
                for name, key in cell.records.items():
                    spec = plan.jobs[key].spec
                    jobs[name] = spec, plan.data(spec.split.dataset).source
    return jobs


def results(name):
    spec, source = planned()[name]
    with chdir(HERE / "own"), tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        store.fetch(source, Path(folder, "data.npz"), None)
        split, truth = split_rows(spec.split, store.load(source, Path(folder, "data.npz"), None))
        labels = draw_labels(spec.split, spec.ordinary, truth, spec.label_model)
        runs, problem = train_job(spec, split, labels), pose_trial(spec, split, labels, 0)
        # Counts of rows would miss a change of rounding, which the scores of a trained model show.
        scores = train(spec.recipe, [problem], spec.engine)[0][0].last(problem.validation.x[:2])
    return {
        "environment": describe_environment(spec.engine),
        "digests": [run.digest for run in runs],
        "runs": [[run.best_step, run.validation, run.test_correct, run.last_test_correct] for run in runs],
        "scores": scores.ravel().tolist(),
    }


def stored():
    return json.loads(STORED.read_text(encoding="utf-8"))


if __name__ == "__main__":
    kept = stored()
    lines = (f"{json.dumps(name)}: {json.dumps(kept.get(name) or results(name))}" for name in planned())
    STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
