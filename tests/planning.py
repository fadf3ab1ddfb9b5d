"""Planning the shipped configuration with overrides, which may be YAML text."""

import yaml

from complabel.experiments.config import merged_config
from complabel.experiments.plan import checked_plan
from pipeline import ROOT


def plan_of(*overrides):
    texts = (override if isinstance(override, str) else yaml.safe_dump(override) for override in overrides)
    return checked_plan(merged_config(ROOT / "config", *map(yaml.safe_load, texts)))


def specs(plan, name):
    return [job.spec.to_json() for job in plan.jobs_of(name)]


def keys(plan, name):
    return [job.key for job in plan.jobs_of(name)]


def setting(text):
    return f"experiments: {{tiny: {{settings: [{{{text}}}]}}}}"
