"""`pointdrift.train`."""

import copy
import inspect
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pointdrift.api.arguments import require_choice, require_count
from pointdrift.api.model import Model, load
from pointdrift.data.limits import LEAST_CLOUD_POINTS, LEAST_TRAINING_SHAPES
from pointdrift.data.names import listed
from pointdrift.data.outliers import GAP, outliers
from pointdrift.data.readers.cloudsets import as_cloud_set, is_path
from pointdrift.errors import InputError
from pointdrift.files import StrPath
from pointdrift.models.custom import CustomDenoiser, Network
from pointdrift.models.devices import choose_device
from pointdrift.runtime.code_digest import code_digest
from pointdrift.runtime.user_code import describe_class
from pointdrift.settings import check_model
from pointdrift.training import shapes
from pointdrift.training.recipe import Recipe
from pointdrift.training.recipes import VARIANTS, recipe
from pointdrift.training.trainer import Callback
from pointdrift.training.variants import changed, with_denoiser

_MESH_POINTS = 4096
#: The share of the recipe's learning rate that a trained model goes on with.
_FINE_TUNING_RATE = 0.3


def train(
    clouds: Any,
    variant: str | None = None,
    size: str | None = None,
    steps: int | None = None,
    seed: int = 0,
    init: Model | StrPath | None = None,
    callback: Callback | None = None,
    *,
    denoiser: Network | None = None,
    up: str | None = None,
    device: str = "auto",
    checkpoints: StrPath | None = None,
    metadata: Mapping[str, Any] | None = None,
    **changes: Any,
) -> Model:
    """Train a diffusion model on all of `clouds`.

    Args:
        clouds: shapes in one frame and the same units: a stack, a list of clouds, or a path.
        variant: "tuned" (the default), or "cnf", "gaussian" or "pointnet". docs/diffpcg.md describes them.
        size: "small" (the default), "medium" or "full".
        steps: training steps, in place of the size's own count.
        seed: fixes the first weights and every batch.
        init: a model or its file, to go on from at three tenths of the learning rate. It sets the variant
            and the size, and is left as it is. The clouds may be other ones, in other units.
        callback: called every 25 steps with a dict of `stage`, `step`, `steps`, `loss` and the loss's terms.
        denoiser: your own torch module in place of a variant, its class, or `file.py:Class`. `denoiser(x, t)`
            takes (B, N, D) points, D 2 or 3, and (B,) timesteps from 0 to 99, and returns the predicted
            noise. A module is trained in place.
        up: the vertical axis, for pictures. It is "y" by default.
        device: "cpu", "cuda", or "auto" for a GPU when there is one.
        checkpoints: a folder to save the state in every five minutes. The same call resumes from it.
        metadata: anything to store in the model's file, as JSON.
        changes: of `learning_rate`, `batch`, `points`, `width`, `latent` and `kl_weight`, as in an entry of
            the setting `diffpcg.models`.

    Example:
        >>> losses = []
        >>> model = pointdrift.train("chairs/", steps=25, callback=lambda row: losses.append(row["loss"]))
        >>> pointdrift.train("chairs/", init=model, steps=5).metadata["earlier_steps"]
        25
    """
    require_count("seed", seed, 0, 2**63)
    require_choice("device", device, ("auto", "cpu", "cuda"))
    require_choice("up", up or "y", ("x", "y", "z"))
    if variant and denoiser is not None:
        raise InputError(f"variant is {variant!r}, and a denoiser is given too. Give one of them.")
    given = {"base": "tuned", "steps": steps, **changes}
    changes = check_model(given).changes()
    stacks = [cloud[None] for cloud in _training_clouds(clouds)]
    dimensions, weights = stacks[0].shape[-1], None
    if init is None:
        require_choice("variant", variant or "tuned", VARIANTS)
        require_choice("size", size or "small", ("small", "medium", "full"))
        base = "custom" if denoiser is not None else variant or "tuned"
        labels: dict[str, Any] = {"variant": base, "base": base, "size": size or "small", "up": up or "y"}
        chosen = recipe(base, labels["size"], changes.get("steps"))
        if denoiser is not None:
            chosen = with_denoiser(chosen, _described(denoiser), dimensions)
    else:
        start = init if isinstance(init, Model) else load(init, denoiser, device)
        chosen, labels = _continued(start, variant, size, changes)
        labels["up"], weights = up or labels["up"], start.module.state_dict()
        if isinstance(start.module.denoiser, CustomDenoiser) and (denoiser is None or start is not init):
            denoiser = start.module.denoiser.network
            denoiser = copy.deepcopy(denoiser) if start is init else denoiser
    if dimensions != chosen.config.dimensions:
        raise InputError(
            f"clouds: are {dimensions}D, and this model is for {chosen.config.dimensions}D shapes."
        )
    if chosen.config.latent and len(stacks) < LEAST_TRAINING_SHAPES:
        raise InputError(
            f"clouds: {len(stacks)} shape(s) are too few. Give at least {LEAST_TRAINING_SHAPES}."
        )
    source = {"source": Path(clouds).name} if is_path(clouds) else {}
    module, outcome = shapes.train(
        replace(changed(chosen, changes), snapshots=0),
        stacks,
        {**source, **(metadata or {}), **labels},
        seed=seed,
        device=choose_device(device),
        checkpoint_folder=Path(checkpoints) if checkpoints else None,
        network=denoiser,
        weights=weights,
        callback=callback,
    )
    return Model(module, pd.DataFrame(outcome.curves).astype({"step": int}))


def _training_clouds(clouds: Any) -> list[np.ndarray]:
    """One shape in other units would set the scale that all are trained at."""
    names, found, _, where = as_cloud_set(clouds, "clouds", _MESH_POINTS)
    for name, cloud in zip(names, found, strict=True):
        if (
            len(cloud) < LEAST_CLOUD_POINTS
            or cloud.shape[1] != found[0].shape[1]
            or not np.ptp(cloud, axis=0).any()
        ):
            raise InputError(
                f"{where}: shape {name} has {len(cloud):,} points in {cloud.shape[1]}D. Each needs at least "
                f"{LEAST_CLOUD_POINTS}, not all in one place, and all need the same dimension."
            )
    low, high = np.array([[cloud.min(axis=0), cloud.max(axis=0)] for cloud in found], float).swapaxes(0, 1)
    if odd := np.array(names)[outliers((low + high) / 2, (high - low).max(axis=1), GAP)].tolist():
        raise InputError(
            f"{where}: shape(s) {listed(odd, 20)} are far from the others in size or place, as if in other "
            "units or frames. Bring all into one frame, or leave those out."
        )
    return found


def _described(denoiser: Any) -> dict[str, str]:
    """The class's name and a digest of its file, so that no checkpoint of other code is resumed."""
    if isinstance(denoiser, str):
        return describe_class(denoiser)
    kind = denoiser if hasattr(denoiser, "__name__") else type(denoiser)
    with suppress(OSError, TypeError, SyntaxError):  # A notebook's class has no file.
        return {"name": kind.__name__, "code": code_digest(Path(inspect.getfile(kind)))}
    return {"name": kind.__name__}


def _continued(
    start: Model, variant: str | None, size: str | None, changes: Mapping[str, Any]
) -> tuple[Recipe, dict[str, Any]]:
    """The recipe that goes on from a model, and the labels of the result."""
    earlier, config = start.metadata, start.module.config
    labels = {key: earlier[key] for key in ("variant", "size", "up")}
    labels["base"] = earlier.get("base", earlier["variant"])
    labels["earlier_steps"] = earlier["steps"] + earlier.get("earlier_steps", 0)
    for key, asked in {
        "variant": variant,
        "size": size,
        "width": changes.get("width"),
        "latent": changes.get("latent"),
    }.items():
        if asked not in (None, labels.get(key)):
            raise InputError(f"{key} is {asked!r}, and init keeps its own. Leave {key} out.")
    whole, short = (recipe(labels["base"], labels["size"], steps) for steps in (None, changes.get("steps")))
    # The prior stage starts afresh, as the latents move. So it keeps all its steps, and suits the new count.
    prior = whole.config.prior if whole.prior_stage else config.prior
    chosen = replace(whole, config=replace(config, prior=prior), optimiser=short.optimiser)
    return changed(chosen, {"learning_rate": _FINE_TUNING_RATE * whole.optimiser.adam}), labels
