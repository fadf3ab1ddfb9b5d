# Reads the configuration, and defines the names that the rules use.

import json

from complabel.pipeline import launch, placement
from complabel.pipeline.displays import Displays
from complabel.pipeline.wiring import Wiring, short_errors
from complabel.keys import KEY_PATTERN

with short_errors():
    wiring = Wiring(workflow, launch.config_as_typed(workflow))
    displays = Displays(wiring, ROOT)
    GPUS = launch.gpus_a_job(workflow, wiring.config.device)

launch.hide_mirror(workflow, wiring.raw_config)
launch.speed_up_short_jobs()
placement.pass_on_slurm_conf()
STAGE = launch.stage_command(workflow)
ENVIRONMENT = str(ROOT / "envs/environment.yaml")
FIRST = 10**7  # a priority above that of any training


wildcard_constraints:
    dataset=r"[\w-]+",
    method=r"[\w-]+",
    experiment="|".join(wiring.config.experiments),
    key=KEY_PATTERN,
    data_key=KEY_PATTERN,
    rows_key=KEY_PATTERN,
    labels_key=KEY_PATTERN,


onstart:
    launch.start(wiring)


onsuccess:
    launch.end(displays)


onerror:
    launch.end(displays, has_failed=True)
