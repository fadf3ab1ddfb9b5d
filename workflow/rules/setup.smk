# Reads the configuration, and defines the names that the rules use.

from dataclasses import asdict

from complabel.pipeline import clusters, paths
from complabel.pipeline.launch import Launch, config_as_typed
from complabel.pipeline.wiring import Wiring, short_errors
from complabel.util.digests import KEY_PATTERN

with short_errors():
    wiring = Wiring(workflow, config_as_typed(workflow), ROOT)
    gpus = clusters.gpus_a_job(workflow, wiring.config.device)
    launch = Launch(workflow, wiring)
clusters.mend_slurm_plugin()
workflow.register_resource("downloads", 1)

ENVIRONMENT = str(ROOT / "envs/environment.yaml")
FIRST = 10**7  # a priority above that of any training
COLLECTED = {
    "cells": "results/tables/cells.csv",
    "trials": "results/tables/trials.csv",
    "macros": "results/tables/cells.tex",
    "stamp": wiring.stamp,
}


def summary_of(wildcards):
    return wiring.summary(wildcards.experiment)


wildcard_constraints:
    key=KEY_PATTERN,
    batch=r"[\w-]+",
    dataset=r"[\w-]+",
    experiment="|".join(wiring.config.experiments),


onstart:
    launch.start()


onsuccess:
    launch.finish()
