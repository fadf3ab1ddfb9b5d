"""What the launching Snakemake does around a run: read its settings, claim its folder, and tidy up."""

import fcntl
import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile
from snakemake.settings.types import DeploymentMethod
from snakemake.utils import update_config

from complabel.config import typed_yaml
from complabel.config.faults import faults_under
from complabel.config.schema import Config
from complabel.errors import ComplabelError
from complabel.util.files import PARTIAL_SUFFIX

_LOCK = Path(".snakemake/alive")


def config_as_typed(workflow: Any) -> dict[str, Any]:
    """Read the configuration again, as Snakemake's YAML turns a class `01` into 1 and `no` into False."""
    settings, merged = workflow.config_settings, {}  # type: Any, dict[str, Any]
    is_replaced = settings.replace_workflow_config and settings.overwrite_config
    shipped = [path for path in workflow.configfiles if path not in settings.configfiles and not is_replaced]
    for path in map(Path, [*shipped, *settings.configfiles]):
        text = path.read_text(encoding="utf-8")
        is_plain_yaml = path.suffix != ".json" and "__use_yte__" not in text
        with faults_under(str(path)):
            update_config(merged, typed_yaml.load(text, Config) if is_plain_yaml else load_configfile(path))
    update_config(merged, settings.config)
    # Snakemake leaves the lists and mappings of --config as text, but not its single values.
    for key, text in dict(entry.split("=", 1) for entry in settings.config_args).items():
        if isinstance(merged[key], int | float) and typed_yaml.is_text(Config, key):
            merged[key] = text
    return merged


def gpus_a_job(workflow: Any, device: str) -> int | None:
    """Return the resource `gpu`, which Slurm gets as --gpus. Sites that ask for `gres` refuse that."""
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


def stage_command(workflow: Any) -> str:
    """Return the start of every rule's command."""
    in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
    script = Path(__file__).with_name("stage.py")
    return shlex.join(["python" if in_conda else sys.executable, "-P", str(script)])


def speed_up_short_jobs() -> None:
    """Have glibc use large pages and keep freed memory, which spares short jobs most page faults."""
    settings = {"hugetlb": 1, "trim_threshold": 2**28, "mmap_threshold": 2**25}
    os.environ.setdefault(
        "GLIBC_TUNABLES", ":".join(f"glibc.malloc.{key}={n}" for key, n in settings.items())
    )


def claim_folder() -> None:
    """Refuse a second run in this folder, with a lock that ends with this process however it ends."""
    descriptor = os.open(_LOCK, os.O_CREAT | os.O_RDWR, 0o666)
    with suppress(OSError):  # some shared file systems have no locks
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit(f"error: another run is using {Path.cwd()}; wait for it to end, or stop it")
    _LOCK.touch()  # the run's start, by the clock that dates its logs


def repeat_warnings() -> None:
    """Print what this run's jobs wrote to their logs, each line once, without their timings."""
    started = _LOCK.stat().st_mtime_ns
    logs = sorted(log for log in Path("results/logs").rglob("*.log") if log.stat().st_mtime_ns >= started)
    lines = (line for log in logs for line in log.read_text("utf-8", "replace").splitlines()[:-1])
    sys.stderr.writelines(f"{line}\n" for line in dict.fromkeys(lines))


def remove_leftovers() -> None:
    """Delete the half-written files of killed jobs."""
    for path in Path("results").rglob(f".*{PARTIAL_SUFFIX}"):
        path.unlink(missing_ok=True)
