"""EMD scores by soft matching, against its dense form, whose total is extrapolated from a few pairs."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import pointdrift
from benchmarks.harness import Result, cpu_seconds
from pointdrift.metrics.protocols import PROTOCOLS
from pointdrift.metrics.soft import soft_matching

PEER = "dense float32 NumPy, every pair"
TARGETS = {"pvd": 20, "pointflow": 60, "dpm": 60}


def run(data: Path) -> Iterator[Result]:
    reference, samples = (
        np.stack([np.load(file) for file in sorted(data.glob(f"shapenet/02691156/{split}/*.npy"))[:405]])
        for split in ("val", "train")
    )
    for protocol in TARGETS:
        yield all_scores("405 against 405 airplanes of 2,048 points", samples, reference, protocol)


def all_scores(what: str, samples: np.ndarray, reference: np.ndarray, protocol: str) -> Result:
    score = partial(pointdrift.evaluate, distances="emd", protocol=protocol, threads=1)
    score(samples[:2], reference[:2])  # Compiles, or loads the cache.
    ours = cpu_seconds(partial(score, samples, reference))
    theirs = dense_seconds(samples, reference, protocol)
    return Result(f"All `{protocol}` EMD scores, {what}", PEER, ours, theirs, TARGETS[protocol])


def dense_seconds(samples: np.ndarray, reference: np.ndarray, protocol: str, timed: int = 20) -> float:
    """The CPU time of the whole matrix: each mixed pair once, and the pairs within a set in both orders."""
    rules = PROTOCOLS[protocol]
    clouds = np.array(rules.normalise([*samples, *reference]), np.float32)
    random = np.random.default_rng(0)
    pairs = [clouds[random.choice(len(clouds), 2, replace=False), None] for _ in range(timed)]
    match = partial(soft_matching, squared=rules.emd == "soft squared")
    seconds = cpu_seconds(lambda: [match(a, b) for a, b in pairs], repeats=2) / timed
    return seconds * (len(clouds) * (len(clouds) - 1) - len(samples) * len(reference))
