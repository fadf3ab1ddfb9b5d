"""Planning the shipped configuration with overrides, which may be YAML text, and training in this process."""

import json
import tempfile
from pathlib import Path

import yaml

from complabel.config.loading import shipped_config
from complabel.config.specs import JobSpec
from complabel.data import store
from complabel.experiments.labelling import rows_and_labels
from complabel.experiments.numerics import but_for_rounding
from complabel.experiments.plan import Plan
from complabel.experiments.runs import run_job
from complabel.files import write_text
from complabel.reproduction.studies import changes
from complabel.results.describe import check_tables, table_of
from complabel.results.summary import summarise


def plan_of(*overrides):
    texts = (override if isinstance(override, str) else yaml.safe_dump(override) for override in overrides)
    plan = Plan(shipped_config(*map(yaml.safe_load, texts)))
    check_tables(plan)
    return plan


def specs(plan, name):
    return [job.spec.to_json() for job in plan.jobs_of(name)]


def keys(plan, name):
    return [job.key for job in plan.jobs_of(name)]


def dataset_of(data):
    with tempfile.TemporaryDirectory() as folder:
        store.fetch(data.source, Path(folder, "data.npz"), None)
        return store.read(Path(folder, "data.npz"))


def trained(plan, name, results, dataset=None):
    """An experiment's summary, trained in this process. All its settings have one data set."""
    plan = Plan(plan.config, results)
    jobs = plan.jobs_of(name)
    dataset = dataset or dataset_of(jobs[0].data)
    for job in (job for job in jobs if not (results / job.record).exists()):
        split, labels = rows_and_labels(job.spec, dataset)
        earlier = [] if job.keep else [other.record for other in plan.with_other_decays(job)]
        run_job(
            job.spec, split, labels, results / job.record, [results / path for path in earlier], keep=job.keep
        )
    return summarise(table_of(plan, name), results)


def leave_record(results, job):
    """Write as much of a finished job's record as planning reads."""
    write_text(results / job.record, json.dumps({"spec": job.spec.to_json()}) + "\n")


def setting(text):
    return f"experiments: {{tiny: {{settings: [{{{text}}}]}}}}"


def assert_trained_as_planned(result, plan):
    """Committed records may be of an earlier version of the numerics, and may differ in nothing else."""
    planned = table_of(plan, result.table.name, result.table.reading)
    assert [(row.dataset, row.classes) for row in result.table.rows] == [
        (row.dataset, row.classes) for row in planned.rows
    ]
    assert result.table.columns == planned.columns
    for cell in planned.cells:
        for key, header in zip(cell.records.values(), result.headers[cell.row, cell.column], strict=True):
            specs = JobSpec.from_json(header.spec), plan.jobs[key].spec
            found = changes(*(but_for_rounding(spec).flat() for spec in specs))
            assert all(change.startswith("code ") for change in found), found
