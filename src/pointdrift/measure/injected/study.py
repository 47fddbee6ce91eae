"""Everything that is measured on the 2D models of one data set."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from pointdrift.data.planar import Planar
from pointdrift.diffusion.optimal import optimal_denoiser
from pointdrift.diffusion.schedule import Schedule
from pointdrift.measure.injected.fields import PublishedAlignment, field_table, forward_table
from pointdrift.measure.injected.sampling import sample
from pointdrift.models.mlp import Mlp
from pointdrift.trajectories.denoising import errors_by_time, prior_gap
from pointdrift.trajectories.diagnose import diagnose, stacked
from pointdrift.trajectories.fidelity import MOST_POINTS, fidelity, thinned, w1_marginal, w2
from pointdrift.trajectories.motion import Array, lengths
from pointdrift.trajectories.store import Trajectories
from pointdrift.trajectories.tables import Diagnostics

#: Yardsticks are means of this many draws, so that they add little spread to a comparison.
_DRAWS = 10


class Study:
    """Measures each configuration on one data set, against yardsticks that are worked out once.

    `samples` is the number of trajectories a model, which the yardsticks must match.
    """

    def __init__(self, data: Planar, samples: int) -> None:
        self.data, self.samples = data, min(samples, MOST_POINTS)
        self.train, self.held_out = (torch.tensor(thinned(x)).float() for x in (data.train, data.held_out))
        self.published_alignment = PublishedAlignment(self.train)
        self.yardsticks = self._data_yardsticks()
        self._by_schedule: dict[bytes, dict[str, float]] = {}

    def diagnostics(self, models: Sequence[Mlp], run: Trajectories, means: Array) -> Diagnostics:
        data, schedule = self.data, models[0].schedule
        found = diagnose(run, means, skip_first_move=data.metadata["as_published"])
        errors = errors_by_time([model.denoise for model in models], schedule, self.train, self.held_out)
        published = np.concatenate([self.published_alignment(positions) for positions in run.positions])
        steps = found.steps.assign(alignment_as_published=published).merge(stacked("seed", errors))

        finals, labels = run.positions[:, -1], found.paths["cluster"].to_numpy().reshape(len(models), -1)
        summary = pd.concat(
            [
                found.summary[["seed"]],
                pd.DataFrame([fidelity(final, data.train, data.held_out) for final in finals]),
                found.summary.drop(columns="seed"),
                steps.groupby("seed")[["noise_error", "excess_error"]].mean(),
                pd.DataFrame([self._cluster_shapes(*pair) for pair in zip(finals, labels, strict=True)]),
            ],
            axis=1,
        ).assign(**self._schedule_yardsticks(schedule), **self.yardsticks)
        counts = {"train_points": len(data.train), "held_out_points": len(data.held_out)}
        metadata = {**found.metadata, **counts, "samples": finals.shape[1], "most_points": MOST_POINTS}
        return replace(found, steps=steps, summary=summary, metadata=metadata)

    def planes(self, models: Sequence[Mlp]) -> dict[str, pd.DataFrame]:
        """The tables that are drawn over the plane, by name."""
        as_published = self.data.metadata["as_published"]
        return {
            "fields": field_table(models, self.train, self.data.extent, as_published=as_published),
            "forward": forward_table(self.train, models[0].schedule),
        }

    def _data_yardsticks(self) -> dict[str, float]:
        """What a perfect sampler of the training points gets, and marginal W1 once the shape is destroyed."""
        train, random = self.data.train, np.random.default_rng(1)
        draws = [random.choice(train, self.samples) for _ in range(_DRAWS)]
        perfect = pd.DataFrame([fidelity(draw, train, self.data.held_out) for draw in draws]).mean()
        shuffled = np.mean([w1_marginal(random.permuted(draw, axis=0), thinned(train)) for draw in draws])
        return {**perfect.add_suffix("_resampled"), "w1_marginal_shuffled": float(shuffled)}

    def _schedule_yardsticks(self, schedule: Schedule) -> dict[str, float]:
        """What the schedule costs any model, since sampling starts from the wrong distribution."""
        if (key := schedule.alpha_bar.tobytes()) not in self._by_schedule:
            best, last = optimal_denoiser(self.train, schedule), float(schedule.alpha_bar[-1])
            finals = [sample(best, schedule, self.samples, seed)[0][-1] for seed in range(_DRAWS // 2)]
            self._by_schedule[key] = {
                "alpha_bar_last": last,
                "prior_gap": prior_gap(self.train, last),
                "w2_optimal": float(np.mean([w2(final.numpy(), self.train.numpy()) for final in finals])),
            }
        return self._by_schedule[key]

    def _cluster_shapes(self, final: Array, labels: np.ndarray) -> dict[str, float]:
        """Whether trajectory clusters follow an inner and an outer ring, in the data's own proportions."""
        radius = lengths(final * self.data.metadata["scale"])[:, None]
        ring = KMeans(2, n_init=3, random_state=0).fit_predict(radius)
        return {
            "ring_agreement": adjusted_rand_score(ring, labels),
            "ring_purity": pd.crosstab(labels, ring).max(axis=1).sum() / len(ring),
        }
