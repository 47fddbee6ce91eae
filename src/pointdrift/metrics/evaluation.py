"""Scores for sets of clouds. docs/scoring.md has the definitions."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pointdrift.errors import InputError
from pointdrift.files import StrPath
from pointdrift.metrics.bounds import Bounds
from pointdrift.metrics.checkpoint import Checkpoint
from pointdrift.metrics.copying import copy_test
from pointdrift.metrics.distances import Distance, EarthMover, distance_named
from pointdrift.metrics.frames import frame_difference
from pointdrift.metrics.inputs import Clouds, as_sets, joined, matched
from pointdrift.metrics.neighbours import TOLERANCE, require_tolerance
from pointdrift.metrics.occupancy import divergence
from pointdrift.metrics.protocols import PROTOCOLS, protocol_named
from pointdrift.metrics.scores import Scores
from pointdrift.metrics.search import Search, fingerprint, require_searchable
from pointdrift.metrics.soft import require_matchable, require_within_reach, soft_matrix
from pointdrift.metrics.soft_distances import SoftMatching, SquaredSoftMatching
from pointdrift.metrics.spacing import spacing_warnings
from pointdrift.metrics.statistics import Neighbours, chance_accuracy, neighbours_in
from pointdrift.metrics.workers import Workers


def evaluate(
    samples: Any, reference: Any, distances: str | Iterable[str] = ("cd", "emd"), **options: Any
) -> Scores:
    """What `pointdrift.evaluate` does once its clouds are in memory. `options` are `evaluate_many`'s."""
    return evaluate_many({"samples": samples}, reference, distances, **options)["samples"]


def evaluate_many(
    sample_sets: Mapping[str, Any],
    reference: Any,
    distances: str | Iterable[str] = ("cd", "emd"),
    *,
    protocol: str = "exact",
    train: Any = None,
    threads: int | None = None,
    tolerance: float = TOLERANCE,
    device: Any = None,
    checkpoint: StrPath | None = None,
) -> dict[str, Scores]:
    """Score several sets of samples against the same references.

    The work among the references is done once. Sets with the same numbers of shapes and of points also
    share the scores of the training shapes.
    """
    rules = protocol_named(protocol)
    require_tolerance(tolerance)
    if not sample_sets:
        raise InputError("There are no sets of samples. Give at least one.")
    labels = [f"samples {name}" for name in sample_sets] if len(sample_sets) > 1 else ["samples"]
    given = dict(zip(labels, sample_sets.values(), strict=True)) | {"reference": reference}
    checked = as_sets(**given, **({} if train is None else {"train": train}))
    normalised = [rules.normalise(clouds) for clouds in checked]
    *made, reference = normalised[: len(given)]
    require_searchable(max(map(len, made)), len(reference))

    rows: dict[str, Clouds] = dict(zip(labels, made, strict=True))
    baselines = {}
    if train is not None:
        train = normalised[-1]
        for label, samples in zip(labels, made, strict=True):
            drawn = matched(train, samples)
            baselines[label] = f"{len(drawn):,} training shapes of {max(map(len, drawn)):,} points"
            rows.setdefault(baselines[label], drawn)
    names = [distances] if isinstance(distances, str) else distances
    kinds = list(
        dict.fromkeys(distance_named(name, clouds, reference) for name in names for clouds in rows.values())
    )
    if rules.emd != "exact" and EarthMover in kinds:
        require_matchable(device, reference, *rows.values())
        if rules.emd == "soft":
            require_within_reach(reference)
    elif device is not None and rules.emd == "exact":
        raise InputError(
            "Protocol exact runs on the CPU, and only soft matching takes a device. Leave it out."
        )

    settings = protocol, [kind.name for kind in kinds], tolerance, str(device), len(made)
    saved = Checkpoint() if checkpoint is None else Checkpoint(checkpoint, _digest(settings, checked))
    with Workers(threads) as workers:
        copies = {label: copy_test(rows[label], train, reference, threads) for label in baselines}
        scores = _Scorer(reference, protocol, tolerance, device, workers, saved).score(rows, kinds)
    saved.remove()
    for label, baseline in baselines.items():
        scores[label] = replace(scores[label], train=scores[baseline], **copies[label])
    return {name: scores[label] for name, label in zip(sample_sets, labels, strict=True)}


@dataclass(frozen=True)
class _Scorer:
    reference: Clouds
    protocol: str
    tolerance: float
    device: Any
    workers: Workers
    checkpoint: Checkpoint

    def score(self, sets: dict[str, Clouds], kinds: list[type[Distance]]) -> dict[str, Scores]:
        described = self.workers.submit(lambda: {label: self._described(sets[label]) for label in sets})
        fields: dict[str, dict[str, Any]] = {label: {} for label in sets}
        shapes, step = max(map(len, sets.values())) + len(self.reference), 0
        for kind in kinds:
            bounds = Bounds(shapes, shapes)
            for label, samples in sets.items():
                step += 1
                what = f"{kind.name} of {label} (step {step} of {len(kinds) * len(sets)})"
                fields[label] |= self._neighbours(kind, samples, bounds, what).fields(kind.name.lower())
        return {label: Scores(**described.result()[label], **fields[label]) for label in sets}

    def _described(self, samples: Clouds) -> dict[str, Any]:
        """The fields that need no distance."""
        jsd, warnings = divergence(samples, self.reference, PROTOCOLS[self.protocol])
        if difference := frame_difference(samples, self.reference):
            warnings.append(f"The samples {difference}. Check that both sets have the same units and frame.")
        return {
            "protocol": self.protocol,
            "samples": len(samples),
            "references": len(self.reference),
            "jsd": jsd,
            "warnings": [*warnings, *spacing_warnings(samples, self.reference)],
            "nna_chance": chance_accuracy(len(samples), len(self.reference)),
        }

    def _kind(self, kind: type[Distance]) -> type[Distance] | None:
        """What the protocol puts in a distance's place; None for the whole matrix of soft matching."""
        if kind is not EarthMover or (emd := PROTOCOLS[self.protocol].emd) == "exact":
            return kind
        if self.device is not None:
            return None
        return SquaredSoftMatching if emd == "soft squared" else SoftMatching

    def _neighbours(self, kind: type[Distance], samples: Clouds, bounds: Bounds, what: str) -> Neighbours:
        """Ask three questions of one set of bounds, so that each gains from the work on the others."""
        if (searched := self._kind(kind)) is None:
            squared = PROTOCOLS[self.protocol].emd == "soft squared"
            costs = soft_matrix(samples, self.reference, squared, self.device, self.checkpoint)
            return neighbours_in(costs, len(samples))
        shapes = np.arange(len(samples) + len(self.reference))
        is_sample = shapes < len(samples)
        across, at_home, distances = (
            self.checkpoint.track(np.full(len(shapes), fill)) for fill in (-1, False, np.nan)
        )
        if len(missing := shapes[across < 0]):
            search = Search(
                searched, joined(samples, self.reference), bounds, self.workers, len(self.reference)
            )
            for block in search.blocks(missing, what):
                across[block] = search.nearest(block, is_sample[block, None] != is_sample)
                if len(references := block[~is_sample[block]]):
                    search.nearest(references, across[references, None] == shapes, tolerance=self.tolerance)
                    distances[references] = search.distances(references, across[references])
                # Which set is enough: poor samples are all alike, and ranking them would be expensive.
                overall = search.nearest(block, block[:, None] != shapes, labels=is_sample)
                at_home[block] = is_sample[overall] == is_sample[block]
                self.checkpoint.save_if_due()
        return Neighbours(across, at_home, distances[~is_sample])


def _digest(settings: object, sets: list[Clouds]) -> str:
    digest = hashlib.sha256(repr((settings, [[cloud.shape for cloud in clouds] for clouds in sets])).encode())
    for clouds in sets:
        digest.update(b"".join(map(fingerprint, clouds)))
    return digest.hexdigest()
