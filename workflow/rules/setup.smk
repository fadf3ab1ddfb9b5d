from snakemake.settings.types import DeploymentMethod

from complabel.pipeline import steps
from complabel.pipeline import progress
from complabel.pipeline import recovery
from complabel.pipeline.submissions import Submissions, gpus_a_job
from complabel.pipeline.wiring import KEY_PATTERN, STATE, Wiring, short_errors

ENVIRONMENT = str(ROOT / "envs/environment.yaml")

with short_errors():
    in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    wiring = Wiring(config, ROOT, in_conda)
    submissions = Submissions(workflow, wiring.training_jobs())
    gpus = gpus_a_job(wiring.config.device, workflow.global_resources.get("gpu").value)
    shown = workflow.output_settings
    if workflow.is_main_process and not shown.dryrun:
        recovery.claim_folder(STATE)
        if not (shown.verbose or shown.printshellcmds):
            progress.show_progress(logger)

workflow.register_resource("turn", 1)


resource_scopes:
    turn="local",


wildcard_constraints:
    key=KEY_PATTERN,
    dataset=r"[\w-]+",
    method=r"[\w-]+",
    experiment="|".join(wiring.config.experiments),


onstart:
    # Snakemake's rate limiter starts one more endless timer for every finished job, and soon takes most of
    # a core. Its default of 100 jobs a second limits nothing here; any other limit is the user's, and stays.
    limiter = getattr(workflow.scheduler, "job_rate_limiter", None)
    if limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    recovery.remove_leftovers(Path(steps.RESULTS))
