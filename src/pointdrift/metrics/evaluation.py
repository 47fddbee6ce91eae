"""Distances between clouds, and scores for sets of them. docs/scoring.md has the definitions."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pointdrift.data.validation import as_cloud
from pointdrift.errors import InputError
from pointdrift.files import StrPath
from pointdrift.metrics.checkpoint import Checkpoint
from pointdrift.metrics.copying import copy_test
from pointdrift.metrics.distances import Distance, EarthMover, distance_named
from pointdrift.metrics.frames import frame_difference
from pointdrift.metrics.inputs import Clouds, as_sets, matched
from pointdrift.metrics.neighbours import TOLERANCE, nearest, require_tolerance
from pointdrift.metrics.occupancy import divergence
from pointdrift.metrics.protocols import PROTOCOLS, protocol_named
from pointdrift.metrics.scores import Scores
from pointdrift.metrics.search import Search, fingerprint, require_searchable
from pointdrift.metrics.soft import require_matchable, require_within_reach, soft_matrix
from pointdrift.metrics.statistics import Neighbours, chance_accuracy, neighbours_in
from pointdrift.metrics.workers import Workers


def chamfer(a: Any, b: Any, *, tolerance: float = TOLERANCE) -> float:
    """The mean squared distance from each point to the other cloud's nearest, summed over both directions.

    `a` and `b` are (n, d) and (m, d) arrays or tensors, with d 2 or 3.
    """
    return _between(a, b, "cd", tolerance)


def emd(a: Any, b: Any, *, tolerance: float = TOLERANCE) -> float:
    """The least mean distance that moves one cloud onto the other, certified to a relative `tolerance`.

    `a` and `b` are (n, d) and (m, d) arrays or tensors, with d 2 or 3; each has a total mass of 1.
    """
    return _between(a, b, "emd", tolerance)


def _between(a: Any, b: Any, distance: str, tolerance: float) -> float:
    a, b = as_cloud(a, "The first cloud"), as_cloud(b, "The second cloud")
    if a.shape[1] != b.shape[1]:
        raise InputError("One cloud is 2D and the other 3D. Give both in the same dimension.")
    return nearest([a], [b], distance, threads=1, tolerance=tolerance)[1].item()


def evaluate(
    samples: Any,
    reference: Any,
    distances: str | Iterable[str] = ("cd", "emd"),
    *,
    protocol: str = "exact",
    train: Any = None,
    threads: int | None = None,
    tolerance: float = TOLERANCE,
    device: Any = None,
    checkpoint: StrPath | None = None,
) -> Scores:
    """What `pointdrift.evaluate` does once its clouds are in memory."""
    rules = protocol_named(protocol)
    require_tolerance(tolerance)
    given = {"samples": samples, "reference": reference} | ({} if train is None else {"train": train})
    sets = [rules.normalise(clouds) for clouds in as_sets(**given)]
    samples, reference = sets[:2]
    baseline = samples if train is None else matched(sets[2], samples)
    names = [distances] if isinstance(distances, str) else distances
    kinds = list(dict.fromkeys(distance_named(name, samples, reference) for name in names))
    require_searchable(len(samples) + len(reference), len(samples) + len(reference))
    if rules.emd != "exact" and EarthMover in kinds:
        require_matchable(device, samples, reference, baseline)
        if rules.emd == "soft":
            require_within_reach(reference)
    elif device is not None and rules.emd == "exact":
        raise InputError(
            "Protocol exact runs on the CPU, and only soft matching takes a device. Leave it out."
        )

    settings = protocol, [kind.name for kind in kinds], tolerance, str(device)
    saved = Checkpoint() if checkpoint is None else Checkpoint(checkpoint, _digest(settings, sets))
    with Workers(threads) as workers:
        scorer = _Scorer(reference, kinds, protocol, tolerance, device, workers, saved)
        if train is None:
            scores = scorer.score(samples)
        else:
            copies = copy_test(samples, sets[2], reference, threads)
            scores = replace(scorer.score(samples), train=scorer.score(baseline), **copies)
    saved.remove()
    return scores


@dataclass(frozen=True)
class _Scorer:
    reference: Clouds
    kinds: list[type[Distance]]
    protocol: str
    tolerance: float
    device: Any
    workers: Workers
    checkpoint: Checkpoint

    def score(self, samples: Clouds) -> Scores:
        rules = PROTOCOLS[self.protocol]
        occupancy = self.workers.submit(divergence, samples, self.reference, rules)
        fields: dict[str, Any] = {}
        for kind in self.kinds:
            if kind is EarthMover and rules.emd != "exact":
                squared = rules.emd == "soft squared"
                costs = soft_matrix(
                    samples, self.reference, squared, self.device, self.workers, self.checkpoint
                )
                neighbours = neighbours_in(costs, len(samples))
            else:
                neighbours = self._search(kind, samples)
            name = kind.name.lower()
            fields[f"mmd_{name}"] = neighbours.mmd()
            fields[f"cov_{name}"], fields[f"cov_{name}_interval"] = neighbours.coverage()
            fields[f"nna_{name}"], fields[f"nna_{name}_interval"] = neighbours.accuracy()
        jsd, warnings = occupancy.result()
        if difference := frame_difference(samples, self.reference):
            warnings.append(f"The samples {difference}. Check that both sets have the same units and frame.")
        return Scores(
            protocol=self.protocol,
            samples=len(samples),
            references=len(self.reference),
            jsd=jsd,
            warnings=warnings,
            nna_chance=chance_accuracy(len(samples), len(self.reference)),
            **fields,
        )

    def _search(self, kind: type[Distance], samples: Clouds) -> Neighbours:
        """Ask three questions of one set of bounds, so that each gains from the work on the others."""
        shapes = np.arange(len(samples) + len(self.reference))
        is_sample = shapes < len(samples)
        search = Search(kind, [*samples, *self.reference], len(shapes), self.workers, self.checkpoint)
        across = search.nearest(shapes, is_sample[:, None] != is_sample)
        references = shapes[~is_sample]
        search.nearest(references, across[references, None] == shapes, tolerance=self.tolerance)
        # Which set is enough: poor samples are all alike, and ranking them would be dear.
        overall = search.nearest(shapes, shapes[:, None] != shapes, labels=is_sample)
        return Neighbours(
            across, is_sample[overall] == is_sample, search.distances(references, across[references])
        )


def _digest(settings: object, sets: list[Clouds]) -> str:
    digest = hashlib.sha256(repr((settings, [[cloud.shape for cloud in clouds] for clouds in sets])).encode())
    for clouds in sets:
        digest.update(b"".join(map(fingerprint, clouds)))
    return digest.hexdigest()
