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
from pointdrift.measure.injected.fields import PublishedAlignment, forward_table, published_denoiser
from pointdrift.measure.injected.sampling import sample
from pointdrift.models.planar import PlanarModel
from pointdrift.trajectories.denoising import errors_by_time, prior_gap
from pointdrift.trajectories.diagnose import diagnose, stacked
from pointdrift.trajectories.fidelity import DRAWS, MOST_POINTS, baselines, fidelity, thinned, w2
from pointdrift.trajectories.fields import field_table
from pointdrift.trajectories.motion import Array, lengths
from pointdrift.trajectories.store import Trajectories
from pointdrift.trajectories.tables import Diagnostics


class Study:
    """Measures each configuration on one data set, against baselines that are worked out once.

    `samples` is the number of trajectories per model, which the baselines must match.
    """

    def __init__(self, data: Planar, samples: int) -> None:
        self.data, self.samples = data, min(samples, MOST_POINTS)
        self.train, self.held_out = (torch.tensor(thinned(x)).float() for x in (data.train, data.held_out))
        self.published_alignment = PublishedAlignment(self.train)
        self.baselines = baselines(data.train, data.held_out, samples)
        self._by_schedule: dict[bytes, dict[str, float]] = {}

    def diagnostics(self, models: Sequence[PlanarModel], run: Trajectories, means: Array) -> Diagnostics:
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
        ).assign(**self._schedule_baselines(schedule), **self.baselines)
        counts = {"train_points": len(data.train), "held_out_points": len(data.held_out)}
        metadata = {**found.metadata, **counts, "samples": finals.shape[1], "most_points": MOST_POINTS}
        return replace(found, steps=steps, summary=summary, metadata=metadata)

    def planes(self, models: Sequence[PlanarModel]) -> dict[str, pd.DataFrame]:
        """The tables that are drawn over the plane, by name."""
        schedule, denoisers = models[0].schedule, [model.denoise for model in models]
        analytic = published_denoiser(self.train, schedule) if self.data.metadata["as_published"] else None
        return {
            "fields": field_table(denoisers, schedule, self.train, self.data.extent, analytic),
            "forward": forward_table(self.train, schedule),
        }

    def _schedule_baselines(self, schedule: Schedule) -> dict[str, float]:
        """What the schedule costs any model, since sampling starts from the wrong distribution."""
        if (key := schedule.alpha_bar.tobytes()) not in self._by_schedule:
            best, last = optimal_denoiser(self.train, schedule), float(schedule.alpha_bar[-1])
            finals = [sample(best, schedule, self.samples, seed)[0][-1] for seed in range(DRAWS // 2)]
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
