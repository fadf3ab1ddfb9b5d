from snakemake.settings.types import DeploymentMethod

from complabel.experiments import plan
from complabel.workflow import progress, recovery
from complabel.workflow.wiring import KEY_PATTERN, STATE, Wiring, short_errors

ENVIRONMENT = str(ROOT / "envs/environment.yaml")
LOGS = "results/logs"

with short_errors():
    in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    wiring = Wiring(config, ROOT, in_conda)
    shown = workflow.output_settings
    if workflow.is_main_process and not shown.dryrun:
        recovery.claim_folder(STATE)
        if not (shown.verbose or shown.printshellcmds):
            progress.show_progress(logger)


wildcard_constraints:
    key=KEY_PATTERN,
    dataset=r"[\w-]+",
    method=r"[\w-]+",
    experiment="|".join(wiring.config.experiments),


onsuccess:
    recovery.remove_leftovers(Path(plan.RESULTS))
