"""What the rules must ask of Snakemake's `workflow` object. `reruns` asks the rest."""

import os
from collections.abc import Sequence
from typing import Any

from pointdrift.files import PROJECT
from pointdrift.report.page.commands import settings_arguments
from pointdrift.settings import Settings, load_settings
from pointdrift.workflow.settings_file import typed_arguments, typed_layers


def settings_of(workflow: Any, config: dict[str, Any]) -> Settings:
    layers = typed_layers(config, workflow.configfiles, workflow.config_settings)
    return load_settings(layers, ", ".join(map(str, workflow.configfiles)) or "--config")


def arguments_of(workflow: Any) -> list[str]:
    """What gives `pointdrift run` the same settings."""
    return settings_arguments(workflow.configfiles, typed_arguments(workflow.config_settings))


def undated(workflow: Any, copy: str, name: str) -> str:
    """Snakemake reruns a job whose script has a newer date, so it is given an old-looking copy."""
    if not workflow.is_main_process:
        return str(PROJECT / "scripts" / f"{name}.py")
    os.utime(copy, (1, 1))
    return copy


def wanted_models(workflow: Any, plans: Sequence[Any]) -> list[str]:
    """The listed models. Under `--touch`, which accepts models as they are, all that exist."""
    models = [file for plan in plans for file in plan.models(unlisted=workflow.touch)]
    return list(filter(os.path.exists, models)) if workflow.touch else models


def lift_rate_limit(workflow: Any) -> None:
    """The limit on submissions is for clusters, and no option turns it off.

    It starts an endless timer for each finished job, and those come to use a tenth of a local run's CPU time.
    """
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
