"""What each variant is at each size, and how it is trained. docs/diffpcg.md gives the reasons."""

from dataclasses import replace
from typing import Any

from pointdrift.models.blueprint import Blueprint
from pointdrift.training.recipe import Descent, Recipe

# fmt: off
_DIFFUSION: dict[str, Any] = {
    "schedule": {"kind": "lognormal", "steps": 100, "median": 0.15, "spread": 1.55, "least": 0.05},
    "target": "v", "sampler": "ancestral", "sampler_steps": 100,
}
_PAPER = {
    "small": Recipe(
        Blueprint(
            latent=32,
            encoder={
                "kind": "pvcnn", "blocks": [[8, 8], [16, 4]], "waves": 4, "widths": [64, 128], "head": 128,
            },
            encoder_points=192,
            prior={"kind": "cnf", "width": 64, "gain": True},
            denoiser={
                "kind": "pointwisenet", "context": 128, "context_blocks": 2, "waves": 6, "highest": 12,
                "widths": [96] * 4, "anchors": 32, "neighbours": 4, "local": [16], "words": 8, "kept": 3,
                "semantic": [9],
            },
            **_DIFFUSION,
        ),
        Descent(steps=1800, adam=4e-3, muon=0.012, weight_decay=0.05),
        batch=16, levels=2, points=96, witnesses=512, kl_weight=8e-5,
    ),
    "medium": Recipe(
        Blueprint(
            latent=32,
            encoder={
                "kind": "pvcnn", "blocks": [[16, 8], [16, 4]], "waves": 5, "widths": [64, 256], "head": 256,
            },
            encoder_points=256,
            prior={"kind": "cnf", "width": 128, "gain": True},
            denoiser={
                "kind": "pointwisenet", "context": 128, "context_blocks": 2, "waves": 6, "highest": 16,
                "widths": [128] * 5, "anchors": 32, "neighbours": 4, "local": [16], "words": 8, "kept": 3,
                "semantic": [9],
            },
            **_DIFFUSION,
        ),
        Descent(steps=10_000, adam=3e-3, muon=0.008, weight_decay=0.05),
        batch=24, levels=2, points=96, witnesses=512, kl_weight=8e-5,
    ),
    "full": Recipe(
        Blueprint(
            latent=64,
            encoder={
                "kind": "pvcnn", "blocks": [[32, 16], [64, 8]], "waves": 6, "widths": [128, 512], "head": 512,
            },
            encoder_points=1024,
            prior={"kind": "cnf", "width": 256, "gain": True},
            denoiser={
                "kind": "pointwisenet", "context": 256, "context_blocks": 2, "waves": 8, "highest": 24,
                "widths": [256] * 6, "anchors": 128, "neighbours": 8, "local": [64], "words": 32, "kept": 3,
                "semantic": [77],
            },
            **_DIFFUSION,
        ),
        Descent(steps=30_000, adam=2e-3, muon=0.005, weight_decay=0.05),
        batch=64, levels=2, points=512, witnesses=1024, kl_weight=8e-5,
    ),
}
_SAMPLING: dict[str, Any] = {
    "schedule": {"kind": "lognormal", "steps": 200, "median": 0.45, "spread": 1.5},
    "target": "epsilon", "sampler": "multistep", "even_start": True,
}
_TUNED = {
    "small": Recipe(
        Blueprint(
            latent=192,
            encoder={
                "kind": "part-encoder", "tokens": 32, "waves": 5, "highest": 12, "features": 48, "width": 96,
            },
            encoder_points=384,
            prior={"kind": "matched-flow", "width": 256, "depth": 2},
            denoiser={"kind": "part-mixture", "tokens": 32, "each": 8, "width": 96, "depth": 2},
            sampler_steps=32, faintest=0.01, **_SAMPLING,
        ),
        Descent(steps=2200, adam=4e-3, muon=0.014, weight_decay=0.05),
        batch=24, levels=1, points=256, stretch=0.05,
        afterwards=Descent(steps=2500, adam=2e-3),
    ),
    "medium": Recipe(
        Blueprint(
            latent=288,
            encoder={
                "kind": "part-encoder", "tokens": 48, "waves": 5, "highest": 12, "features": 64, "width": 128,
            },
            encoder_points=1024,
            prior={"kind": "matched-flow", "width": 384, "depth": 3},
            denoiser={"kind": "part-mixture", "tokens": 48, "each": 10, "width": 160, "depth": 2},
            sampler_steps=40, faintest=0.01, **_SAMPLING,
        ),
        Descent(steps=16_000, adam=2e-3, muon=0.008, weight_decay=0.05),
        batch=24, levels=1, points=512, stretch=0.05,
        afterwards=Descent(steps=12_000, adam=2e-3),
    ),
    "full": Recipe(
        Blueprint(
            latent=384,
            encoder={
                "kind": "part-encoder", "tokens": 64, "waves": 5, "highest": 12, "features": 96, "width": 256,
            },
            encoder_points=2048,
            prior={"kind": "matched-flow", "width": 512, "depth": 3},
            denoiser={"kind": "part-mixture", "tokens": 64, "each": 16, "width": 256, "depth": 4},
            sampler_steps=48, **_SAMPLING,
        ),
        Descent(steps=30_000, adam=2e-3, muon=0.008, weight_decay=0.05),
        batch=64, levels=1, points=1024, kl_weight=1.5e-4, stretch=0.05, blur=(0.005, 0.04),
        afterwards=Descent(steps=40_000, adam=2e-3),
    ),
}
# fmt: on
_FIGURE_8_SNAPSHOTS = 20


def recipe(variant: str, size: str, steps: int | None = None) -> Recipe:
    """`variant` is one of the settings', or `autoencoder`, or `joint`: the auto-encoder of Table 4."""
    paper = _PAPER[size]
    blueprint = paper.blueprint
    match variant:
        case "cnf":
            chosen = replace(paper, snapshots=_FIGURE_8_SNAPSHOTS)
        case "gaussian":
            gaussian = replace(blueprint, prior={"kind": "gaussian"})
            chosen = replace(paper, blueprint=gaussian, snapshots=_FIGURE_8_SNAPSHOTS)
        case "pointnet":
            trunk = {
                key: blueprint.denoiser[key]
                for key in ("context", "waves", "highest", "widths", "context_blocks")
            }
            encoder = {**blueprint.encoder, "blocks": []}
            chosen = replace(
                paper, blueprint=replace(blueprint, encoder=encoder, denoiser={"kind": "per-point", **trunk})
            )
        case "tuned":
            chosen = _TUNED[size]
        case "autoencoder":
            chosen = replace(paper, blueprint=replace(blueprint, prior=None))
        case "joint":
            joint = replace(blueprint, latent=max(blueprint.latent, 128), prior=None, normalise="each")
            chosen = replace(paper, blueprint=joint, rotate=True)
        case _:
            raise ValueError(f"no variant {variant!r}")
    if steps is None:
        return chosen
    afterwards = chosen.afterwards and replace(chosen.afterwards, steps=min(steps, chosen.afterwards.steps))
    return replace(chosen, descent=replace(chosen.descent, steps=steps), afterwards=afterwards)
