"""The care that the launching Snakemake needs around a run: its configuration, its folder and its output."""

import sys
from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile
from snakemake.logging import logger
from snakemake.utils import update_config

from complabel.errors import ComplabelError
from complabel.experiments.schema import Config
from complabel.pipeline import recovery
from complabel.pipeline.paths import RESULTS, modified
from complabel.pipeline.progress import Progress
from complabel.pipeline.wiring import Wiring, short_errors
from complabel.util import typed_yaml


def config_as_typed(workflow: Any) -> dict[str, Any]:
    """What Snakemake has merged, read once more: its YAML turns a class `01` into 1, and `no` into False."""
    settings, merged = workflow.config_settings, {}  # type: Any, dict[str, Any]
    is_replaced = settings.replace_workflow_config and settings.overwrite_config
    shipped = [path for path in workflow.configfiles if path not in settings.configfiles and not is_replaced]
    for path in map(Path, [*shipped, *settings.configfiles]):
        text = path.read_text(encoding="utf-8")
        is_plain_yaml = path.suffix != ".json" and "__use_yte__" not in text
        update_config(merged, typed_yaml.load(text, Config) if is_plain_yaml else load_configfile(path))
    update_config(merged, settings.config)
    # Snakemake leaves the lists and mappings of --config as text, but not its single values.
    for key, text in dict(entry.split("=", 1) for entry in settings.config_args).items():
        if isinstance(merged[key], int | float) and typed_yaml.is_text(Config, key):
            merged[key] = text
    return merged


class Launch:
    def __init__(self, workflow: Any, wiring: Wiring) -> None:
        self.workflow, self.wiring = workflow, wiring
        may_run = workflow.is_main_process and not workflow.output_settings.dryrun
        self.is_second = may_run and not recovery.claim_folder()
        recovery.keep_locks_apart()
        recovery.keep_downloads()

    def refuse_a_second_run(self, wildcards: Any = None) -> list[str]:
        """Not at once, because --summary, --rulegraph and the like may look at a live run."""
        with short_errors():
            if self.is_second and self.workflow.executor_plugin:
                raise ComplabelError(f"another run is using {Path.cwd()}; wait for it to end, or stop it")
        return []

    def start(self) -> None:
        self.refuse_a_second_run()
        # Snakemake's rate limiter starts one more endless timer for every finished job, and soon takes most
        # of a core. Its default of 100 jobs a second limits nothing here; any other limit is the user's.
        scheduler, shown = self.workflow.scheduler, self.workflow.output_settings
        limiter = scheduler.job_rate_limiter
        if limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
            scheduler.job_rate_limiter = None
        if not (shown.verbose or shown.printshellcmds or shown.quiet):
            Progress(self.wiring.batches.pending(), len(self.workflow.dag)).attach(logger)

    def finish(self) -> None:
        batches = self.wiring.batches.pending()
        if not all(modified(batch.receipt) for batch in batches):
            return  # as after --until
        recovery.remove_leftovers()
        if self.wiring.on_cluster:  # what was said on other nodes has not reached this terminal
            logs = (Path(RESULTS, "logs/train", f"{batch.name}.log") for batch in batches)
            said = (line for log in logs if log.exists() for line in log.read_text("utf-8").splitlines()[:-1])
            sys.stderr.writelines(f"{line}\n" for line in dict.fromkeys(said))
