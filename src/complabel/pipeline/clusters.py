"""What clusters need beyond their profiles: GPUs in the site's spelling, and care for the Slurm plugin."""

import math
import os
from typing import Any

import snakemake_executor_plugin_slurm as plugin

from complabel.errors import ComplabelError

_query, _forget_slurm = plugin.query_job_status, plugin.delete_slurm_environment


def gpus_a_job(workflow: Any, device: str) -> int | None:
    """The resource `gpu`, which Slurm gets as --gpus. Sites that ask for `gres` refuse that option."""
    settings = workflow.resource_settings
    stated = [
        *(settings.default_resources or {}).keys(),
        *settings.overwrite_resources.get("train", {}).keys(),
    ]
    if device.startswith("cuda"):
        return None if "gres" in stated else 1
    # `--config` replaces a profile's whole `config:`, which would quietly move a GPU run to the CPU.
    if workflow.global_resources.get("gpu").value:
        raise ComplabelError(
            f"this run is given GPUs, but its device is {device}; add device=cuda to --config, "
            "which replaces a profile's own"
        )
    return None


def mend_slurm_plugin() -> None:
    """It has no setting for these faults. Only the launching Snakemake's process is changed."""
    plugin.query_job_status = _query_without_hanging
    plugin.get_min_job_age = lambda: math.inf  # or it leaves squeue for sacct, which needs accounting
    plugin.delete_slurm_environment = _forget_all_but_the_configuration


class _QueueStates(dict[str, str]):
    """The plugin waits for ever for a job that squeue forgot, but judges an UNKNOWN one by its output."""

    def __contains__(self, job: object) -> bool:
        return True

    def __missing__(self, job: str) -> str:
        return "UNKNOWN"


async def _query_without_hanging(command: str, logger: Any) -> tuple[dict[str, str], float]:
    is_squeue = command.startswith("squeue")
    states, seconds = await _query(f"{command} --array" if is_squeue else command, logger)
    if states is None:  # the plugin would lose all its jobs, but silence says nothing about them
        return {}, 0.0
    return _QueueStates(states) if is_squeue else states, seconds


def _forget_all_but_the_configuration() -> None:
    """Launched inside a Slurm job, the plugin drops every SLURM_ variable."""
    kept = {name: os.environ[name] for name in ("SLURM_CONF", "SLURM_CONF_SERVER") if name in os.environ}
    _forget_slurm()
    os.environ.update(kept)
