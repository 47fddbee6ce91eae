import numpy as np
import pytest
import torch

from pointdrift.diffusion.optimal import optimal_denoiser
from pointdrift.diffusion.samplers import SAMPLERS, ancestral
from pointdrift.diffusion.schedule import geometric
from pointdrift.models.shape_model import untrained
from pointdrift.training.recipes import recipe
from pointdrift.trajectories.implied import diagnose_shapes, predictions
from pointdrift.trajectories.store import Trajectories


@pytest.mark.parametrize("sampler", SAMPLERS.values())
def test_a_planted_error_is_recovered_from_stored_states_in_other_units(sampler):
    schedule, generator = geometric(40, 0.001, 10).strided(8), torch.Generator().manual_seed(0)
    best = optimal_denoiser(torch.tensor([[1.0, 2.0, -1.0]]), schedule)
    states = list(
        sampler(
            lambda x, t: best(x, t) + (0.5 if t == 40 else 0),
            schedule,
            lambda: torch.randn(30, 3, generator=generator, dtype=torch.float64),
        )
    )
    center = np.array([5.0, 6.0, 7.0])
    positions, means = (30 * np.stack(part)[None] + center for part in list(zip(*states, strict=True))[1:])
    metadata = {
        "sampler": sampler.__name__,
        "alpha_bar": schedule.alpha_bar[::-1],
        "center": center,
        "scale": 30,
    }
    found = diagnose_shapes(Trajectories(positions, schedule.times[::-1], "shape", metadata), means)
    np.testing.assert_allclose(found.steps["excess_error"], [0.25] + [0] * 7, atol=1e-6)
    assert found.summary["prior_gap"].item() == pytest.approx(6 / 101 / 2, abs=0.01)
    assert (found.summary["noise_displacement"].item() == 0) == (sampler is not ancestral)


@pytest.mark.parametrize("variant", ["cnf", "tuned"])
def test_each_variants_predictions_are_recovered_from_float32_states(variant):
    model, generator = untrained(recipe(variant, "medium").config, 0, {}), torch.Generator().manual_seed(0)
    sampler, schedule = (
        SAMPLERS[model.config.sampler],
        model.schedule.strided(model.config.sampler_steps),
    )
    made = []

    def noise():
        return torch.randn(20, 3, generator=generator)

    def denoise(x, t):
        made.append((1 - schedule.alpha_bar[schedule.times == t].item()) ** 0.5 * x + 0.1 * noise())
        return made[-1]

    _, positions, means = zip(*sampler(denoise, schedule, noise), strict=True)
    stored = (torch.stack(part).double() for part in (positions, means))
    found = predictions(sampler, schedule.alpha_bar[::-1].tolist(), *stored)
    torch.testing.assert_close(found.float(), torch.stack(made), atol=2e-3, rtol=0)
