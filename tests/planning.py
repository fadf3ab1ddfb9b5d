"""Planning the shipped configuration with overrides, merged as Snakemake merges them."""

import yaml
from snakemake.utils import update_config

from complabel.experiments.config import check_config
from complabel.experiments.plan import Plan
from pipeline import ROOT

DEFAULTS = (ROOT / "config/config.yaml").read_text(encoding="utf-8")


def plan_of(*overrides):
    raw = yaml.load(DEFAULTS, yaml.CSafeLoader)
    for override in overrides:
        update_config(
            raw, yaml.safe_load(override if isinstance(override, str) else yaml.safe_dump(override))
        )
    plan = Plan(check_config(raw))
    for name in plan.config.run:
        plan.summary(name)
    return plan


def specs(plan, name):
    return [
        plan.jobs[key].arguments["spec"] for cell in plan.table(name).cells for key in cell.records.values()
    ]


def setting(text):
    return f"experiments: {{tiny: {{settings: [{{{text}}}]}}}}"
