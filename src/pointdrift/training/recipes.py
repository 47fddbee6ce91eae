"""What each variant is at each size, and how it is trained. docs/diffpcg.md gives the reasons."""

from dataclasses import replace
from typing import Any

from pointdrift.models.config import ModelConfig
from pointdrift.training.recipe import OptimiserConfig, Recipe

# fmt: off
_DIFFUSION: dict[str, Any] = {
    "schedule": {"kind": "lognormal", "steps": 100, "median": 0.15, "spread": 1.55, "least": 0.05},
    "target": "v", "sampler": "ancestral", "sampler_steps": 100,
}
_PAPER = {
    "small": Recipe(
        ModelConfig(
            latent=32,
            encoder={
                "kind": "pvcnn", "blocks": [[8, 8], [16, 4]], "frequencies": 4, "widths": [64, 128],
                "head": 128,
            },
            encoder_points=192,
            prior={"kind": "cnf", "width": 64, "gain": True},
            denoiser={
                "kind": "pointwisenet", "context": 128, "context_blocks": 2, "frequencies": 6,
                "max_frequency": 12,
                "widths": [96] * 4, "anchors": 32, "neighbours": 4, "local": [16], "words": 8, "kept": 3,
                "semantic": [9],
            },
            **_DIFFUSION,
        ),
        OptimiserConfig(steps=1800, adam=4e-3, muon=0.012, weight_decay=0.05),
        batch=16, levels=2, points=96, stable_target_points=512, kl_weight=8e-5,
    ),
    "medium": Recipe(
        ModelConfig(
            latent=32,
            encoder={
                "kind": "pvcnn", "blocks": [[16, 8], [16, 4]], "frequencies": 5, "widths": [64, 256],
                "head": 256,
            },
            encoder_points=256,
            prior={"kind": "cnf", "width": 128, "gain": True},
            denoiser={
                "kind": "pointwisenet", "context": 128, "context_blocks": 2, "frequencies": 6,
                "max_frequency": 16,
                "widths": [128] * 5, "anchors": 32, "neighbours": 4, "local": [16], "words": 8, "kept": 3,
                "semantic": [9],
            },
            **_DIFFUSION,
        ),
        OptimiserConfig(steps=10_000, adam=3e-3, muon=0.008, weight_decay=0.05),
        batch=24, levels=2, points=96, stable_target_points=512, kl_weight=8e-5,
    ),
    "full": Recipe(
        ModelConfig(
            latent=64,
            encoder={
                "kind": "pvcnn", "blocks": [[32, 16], [64, 8]], "frequencies": 6, "widths": [128, 512],
                "head": 512,
            },
            encoder_points=1024,
            prior={"kind": "cnf", "width": 256, "gain": True},
            denoiser={
                "kind": "pointwisenet", "context": 256, "context_blocks": 2, "frequencies": 8,
                "max_frequency": 24,
                "widths": [256] * 6, "anchors": 128, "neighbours": 8, "local": [64], "words": 32, "kept": 3,
                "semantic": [77],
            },
            **_DIFFUSION,
        ),
        OptimiserConfig(steps=30_000, adam=2e-3, muon=0.005, weight_decay=0.05),
        batch=64, levels=2, points=512, stable_target_points=1024, kl_weight=8e-5,
    ),
}
_SAMPLING: dict[str, Any] = {
    "schedule": {"kind": "lognormal", "steps": 200, "median": 0.45, "spread": 1.5},
    "target": "epsilon", "sampler": "multistep", "even_start": True,
}
_MIXTURE = {"kind": "part-mixture", "min_weight": 0.01}
_TUNED = {
    "small": Recipe(
        ModelConfig(
            latent=192,
            encoder={
                "kind": "part-encoder", "tokens": 32, "frequencies": 5, "max_frequency": 12,
                "features": 48, "width": 96,
            },
            encoder_points=384,
            prior={"kind": "matched-flow", "width": 256, "depth": 2},
            denoiser={**_MIXTURE, "tokens": 32, "each": 8, "width": 96, "depth": 2},
            sampler_steps=32, **_SAMPLING,
        ),
        OptimiserConfig(steps=2200, adam=4e-3, muon=0.014, weight_decay=0.05),
        batch=24, levels=1, points=256, stretch=0.05,
        prior_stage=OptimiserConfig(steps=2500, adam=2e-3),
    ),
    "medium": Recipe(
        ModelConfig(
            latent=288,
            encoder={
                "kind": "part-encoder", "tokens": 48, "frequencies": 5, "max_frequency": 12,
                "features": 64, "width": 128,
            },
            encoder_points=1024,
            prior={"kind": "matched-flow", "width": 384, "depth": 3},
            denoiser={**_MIXTURE, "tokens": 48, "each": 10, "width": 160, "depth": 2},
            sampler_steps=40, **_SAMPLING,
        ),
        OptimiserConfig(steps=16_000, adam=2e-3, muon=0.008, weight_decay=0.05),
        batch=24, levels=1, points=512, stretch=0.05,
        prior_stage=OptimiserConfig(steps=12_000, adam=2e-3),
    ),
    "full": Recipe(
        ModelConfig(
            latent=384,
            encoder={
                "kind": "part-encoder", "tokens": 64, "frequencies": 5, "max_frequency": 12,
                "features": 96, "width": 256,
            },
            encoder_points=2048,
            prior={"kind": "matched-flow", "width": 512, "depth": 3},
            denoiser={"kind": "part-mixture", "tokens": 64, "each": 16, "width": 256, "depth": 4},
            sampler_steps=48, **_SAMPLING,
        ),
        OptimiserConfig(steps=30_000, adam=2e-3, muon=0.008, weight_decay=0.05),
        batch=64, levels=1, points=1024, kl_weight=1.5e-4, stretch=0.05, blur=(0.005, 0.04),
        prior_stage=OptimiserConfig(steps=40_000, adam=2e-3),
    ),
}
_CUSTOM_CONFIG = ModelConfig(
    latent=0, encoder={"kind": "none"}, encoder_points=0, prior={"kind": "gaussian"},
    denoiser={"kind": "custom"},
    # DDPM's, in 100 steps. With no latent, the shape is chosen at high noise, so it must end in pure noise.
    schedule={"kind": "linear", "steps": 100, "first": 5e-4, "last": 0.15},
    target="epsilon", sampler="ancestral", sampler_steps=100,
)
_CUSTOM = {
    "small": Recipe(_CUSTOM_CONFIG, OptimiserConfig(2000, adam=3e-3), batch=16, levels=1, points=256),
    "medium": Recipe(_CUSTOM_CONFIG, OptimiserConfig(12_000, adam=2e-3), batch=24, levels=1, points=512),
    "full": Recipe(_CUSTOM_CONFIG, OptimiserConfig(30_000, adam=1e-3), batch=64, levels=1, points=2048),
}
# fmt: on
_FIGURE_8_SNAPSHOTS = 20
VARIANTS = ("cnf", "gaussian", "pointnet", "tuned")


def recipe(variant: str, size: str, steps: int | None = None) -> Recipe:
    """`variant` is one of `VARIANTS`, `custom` for a user's denoiser, `autoencoder`, or Table 4's `joint`."""
    paper = _PAPER[size]
    config = paper.config
    match variant:
        case "cnf":
            chosen = replace(paper, snapshots=_FIGURE_8_SNAPSHOTS)
        case "gaussian":
            gaussian = replace(config, prior={"kind": "gaussian"})
            chosen = replace(paper, config=gaussian, snapshots=_FIGURE_8_SNAPSHOTS)
        case "pointnet":
            trunk = {
                key: config.denoiser[key]
                for key in ("context", "frequencies", "max_frequency", "widths", "context_blocks")
            }
            encoder = {**config.encoder, "blocks": []}
            chosen = replace(
                paper, config=replace(config, encoder=encoder, denoiser={"kind": "per-point", **trunk})
            )
        case "tuned":
            chosen = _TUNED[size]
        case "custom":
            chosen = _CUSTOM[size]
        case "autoencoder":
            chosen = replace(paper, config=replace(config, prior=None))
        case "joint":
            joint = replace(config, latent=max(config.latent, 128), prior=None, normalise="each")
            chosen = replace(paper, config=joint, rotate=True)
        case _:
            raise ValueError(f"no variant {variant!r}")
    if steps is None:
        return chosen
    prior_stage = chosen.prior_stage and replace(
        chosen.prior_stage, steps=min(steps, chosen.prior_stage.steps)
    )
    return replace(chosen, optimiser=replace(chosen.optimiser, steps=steps), prior_stage=prior_stage)
