"""A user's variant as a recipe: one of ours, or that for their own denoiser, with some settings changed."""

from dataclasses import replace
from typing import Any

from pointdrift.errors import InputError
from pointdrift.training.recipe import Recipe


def with_denoiser(recipe: Recipe, described: dict[str, str], dimensions: int = 3) -> Recipe:
    """`described` has the class's `name` and a digest of its `code`, so that an edit makes another recipe."""
    denoiser = {**recipe.config.denoiser, **described}
    return replace(recipe, config=replace(recipe.config, denoiser=denoiser, dimensions=dimensions))


def changed(recipe: Recipe, changes: dict[str, Any]) -> Recipe:
    """`changes` are the settings of an entry of `diffpcg.models`, but for `steps`."""
    config, optimiser = recipe.config, recipe.optimiser
    if not config.latent and (unused := changes.keys() & {"width", "latent", "kl_weight"}):
        raise InputError(f"{min(unused)} is a setting of our variants. Leave it out for your own denoiser.")
    if rate := changes.get("learning_rate"):
        optimiser = replace(optimiser, adam=rate, muon=optimiser.muon * rate / optimiser.adam)
    if width := changes.get("width"):
        layers = config.denoiser.get("widths")
        wider = {"widths": [width] * len(layers)} if layers else {"width": width}
        config = replace(config, denoiser={**config.denoiser, **wider})
    if latent := changes.get("latent"):
        if latent % (tokens := config.denoiser.get("tokens", 1)):
            raise InputError(
                f"latent is {latent}, and is shared by {tokens} tokens. Give a multiple of that."
            )
        config = replace(config, latent=latent)
    plain = {key: changes[key] for key in changes.keys() & {"batch", "points", "kl_weight"}}
    return replace(recipe, config=config, optimiser=optimiser, **plain)
