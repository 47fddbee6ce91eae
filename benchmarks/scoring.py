"""Scoring against pykdtree and POT, whose totals are extrapolated from a random sample of pairs."""

import subprocess
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import ot
from pykdtree.kdtree import KDTree
from scipy.spatial.distance import cdist

import pointdrift
from benchmarks.harness import POINTDRIFT, Result, command_cost, cpu_seconds, read

PEERS = {"cd": "pykdtree, trees prebuilt", "emd": "POT"}


def run(data: Path) -> Iterator[Result]:
    cars, chairs = read(data, "shapenet/02958343"), read(data, "modelnet-shapes/chair")
    pointdrift.evaluate(cars[:2], cars[2:4])  # Compiles, or loads the cache.
    yield from against_peers(cars, chairs)
    yield from poor_samples(chairs)
    yield from two_threads(chairs)
    yield from command_line(read(data, "shapenet/02691156", 2 * 662))


def against_peers(cars: np.ndarray, chairs: np.ndarray) -> Iterator[Result]:
    yield all_scores("79 against 79 cars of 2,048 points", cars[:79], cars[79:158], "cd", 500, target=4)
    pairs = list(zip(cars[:8], cars[8:16], strict=True))
    ours, theirs = (cpu_seconds(partial(each, emd, pairs)) / len(pairs) for emd in (pointdrift.emd, pot))
    yield Result("One EMD, 2,048 points", "POT", ours, theirs, 15)
    yield all_scores("the same cars", cars[:79], cars[79:158], "emd", 10, target=40)
    samples, reference = chairs[:300], chairs[300:600]
    yield (plain := all_scores("300 against 300 chairs of 1,024 points", samples, reference, "emd", 40, 100))
    yield Result(
        plain.work, "POT, skipping by a lower bound", plain.ours, pot_with_bound(samples, reference), 50
    )


def poor_samples(chairs: np.ndarray) -> Iterator[Result]:
    real, reference = chairs[:40], chairs[40:80]
    noise = np.random.default_rng(0).standard_normal(real.shape, np.float32)
    kinds = {"blurred": real + 0.05 * noise, "collapsed": real[0] + 0.003 * noise, "pure-noise": noise}
    for kind, samples in kinds.items():
        for distance, pairs in (("cd", 200), ("emd", 12)):
            yield all_scores(f"40 {kind} samples against 40 chairs", samples, reference, distance, pairs)


def two_threads(chairs: np.ndarray) -> Iterator[Result]:
    """In wall time, so it needs two idle cores."""
    for distance, count in (("cd", 200), ("emd", 100)):
        score = partial(pointdrift.evaluate, chairs[:count], chairs[count : 2 * count], distance)
        two, one = (min(timeit.repeat(partial(score, threads=n), number=1, repeat=2)) for n in (2, 1))
        work = f"All {distance.upper()} scores on two threads, {count} against {count} chairs"
        yield Result(work, "one thread", two, one, 1.7)


def command_line(airplanes: np.ndarray) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("samples.npy", "reference.npy")]
        command = [POINTDRIFT, "evaluate", *files]

        each(np.save, list(zip(files, np.split(airplanes[:8, :64], 2), strict=True)))
        start = partial(subprocess.run, command, check=True, capture_output=True)
        seconds = min(timeit.repeat(start, number=1, repeat=3))
        yield Result("A warm `pointdrift evaluate` on tiny input", "the limit", seconds, 2, 1)

        each(np.save, list(zip(files, np.split(airplanes, 2), strict=True)))
        _, peak = command_cost(*command)
        yield Result(
            "Peak memory, 662 against 662 airplanes of 2,048 points", "the limit", peak, 1000, 1, "MB"
        )


def all_scores(
    what: str,
    samples: np.ndarray,
    reference: np.ndarray,
    distance: str,
    timed: int,
    target: float | None = None,
) -> Result:
    """Our whole evaluation against the peer on each pair once, of which `timed` pairs are run."""
    ours = cpu_seconds(partial(pointdrift.evaluate, samples, reference, distance, threads=1))
    clouds = np.concatenate([samples, reference])
    every_pair = np.transpose(np.triu_indices(len(clouds), 1))
    pairs = np.random.default_rng(0).choice(every_pair, timed, replace=False)
    if distance == "cd":
        trees = [KDTree(cloud) for cloud in clouds]
        peer = partial(each, pykdtree, [(clouds[i], trees[i], clouds[j], trees[j]) for i, j in pairs])
    else:
        peer = partial(each, pot, list(clouds[pairs]))
    theirs = cpu_seconds(peer) * len(every_pair) / timed
    return Result(f"All {distance.upper()} scores, {what}", PEERS[distance], ours, theirs, target)


def pot_with_bound(samples: np.ndarray, reference: np.ndarray, queries: int = 20, timed: int = 20) -> float:
    """The seconds that POT needs if it tries candidates in the order of a lower bound, while that allows.

    The bound is from sorting along each axis. Our `emd` finds which pairs a few queries would solve, and POT
    is timed on some of those. In the peer's favour, every pair is taken to serve both of its shapes.
    """
    random, clouds = np.random.default_rng(0), np.concatenate([samples, reference])
    ordered, is_sample, solved = np.sort(clouds, axis=1), np.arange(len(clouds)) < len(samples), []
    for query in random.choice(len(clouds), queries, replace=False):
        floors = np.linalg.norm(np.abs(ordered - ordered[query]).mean(axis=1), axis=1)
        best = np.inf
        # The nearest in the other set, and then any in its own that is nearer.
        for at_home in (False, True):
            for other in floors.argsort():
                if (
                    other != query
                    and floors[other] < best
                    and (is_sample[other] == is_sample[query]) == at_home
                ):
                    solved.append((query, other))
                    distance = pointdrift.emd(clouds[query], clouds[other])
                    if at_home and distance < best:
                        break
                    best = min(best, distance)
    seconds = cpu_seconds(partial(each, pot, list(clouds[random.choice(solved, timed)]))) / timed
    return seconds * len(solved) / queries * len(clouds) / 2


def each(function: Callable[..., object], calls: list) -> None:
    for arguments in calls:
        function(*arguments)


def pykdtree(a: np.ndarray, tree_a: KDTree, b: np.ndarray, tree_b: KDTree) -> float:
    return tree_b.query(a, sqr_dists=True)[0].mean() + tree_a.query(b, sqr_dists=True)[0].mean()


def pot(a: np.ndarray, b: np.ndarray) -> float:
    return ot.emd2([], [], cdist(a, b), numItermax=10**8)
