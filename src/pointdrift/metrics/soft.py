"""Soft matching: the approximate EMD of Fan, Su and Guibas (2017), which published tables used.

It is written against the array API, and runs on NumPy arrays or on torch tensors on any device.
"""

from typing import Any

import numpy as np
from array_api_compat import array_namespace, device

from pointdrift.errors import InputError
from pointdrift.metrics.checkpoint import Checkpoint
from pointdrift.metrics.frames import typical_radius
from pointdrift.metrics.inputs import Clouds
from pointdrift.metrics.kernels.soft import GUARD, LEAST_EXPONENT, MOST_FREE, SHARPNESS
from pointdrift.runtime.progress import progress

#: In larger shapes, the levels leave much of the mass unmoved even between two real ones.
_MOST_RADIUS = 2.5
#: How many point-to-point distances a batch holds: a CPU wants them in its cache, a GPU wants many.
_BATCH_ON_CPU, _BATCH_ON_GPU = 2**18, 2**27


def soft_matching(a: Any, b: Any, *, squared: bool) -> Any:
    """The cost of moving each cloud of `a` to its partner in `b`: (pairs, n, d) twice gives (pairs,).

    Every point starts with unit mass. At each level, with K = exp(-4^j d²) for j = 7 ... -1, the points
    of A offer what they have left in proportion to K times what each point of B has left, and a point
    of B that is offered too much scales its offers down. `squared` is PVD's form: a last level with
    K = 1, and d² in place of d as the cost. The plain form takes that level only where much mass
    is left, which would otherwise cost nothing.
    """
    xp = array_namespace(a, b)
    pairs, count, dimension = a.shape
    squares = (b[:, :, None, 0] - a[:, None, :, 0]) ** 2  # A row for each point of B.
    for axis in range(1, dimension):
        squares += (b[:, :, None, axis] - a[:, None, :, axis]) ** 2
    supply, demand = xp.ones_like(a[:, :, :1]), xp.ones_like(b[:, :, :1])
    cost = xp.zeros_like(a[:, 0, 0])
    zero, one, least = (xp.asarray(x, dtype=a.dtype, device=device(a)) for x in (0, 1, LEAST_EXPONENT))
    for sharpness in SHARPNESS:
        kernel = xp.exp(xp.maximum(squares * -sharpness, least))
        offers = supply / (kernel.mT @ demand + GUARD)
        offered = (kernel @ offers) * demand
        accepted = xp.minimum(demand / (offered + GUARD), one) * demand
        supply = xp.maximum(supply - offers * (kernel.mT @ accepted), zero)
        demand = xp.maximum(demand - offered, zero)
        kernel *= squares if squared else xp.sqrt(squares)
        added = xp.sum(accepted * (kernel @ offers), axis=(1, 2))
        cost += added if sharpness or squared else xp.where(added > MOST_FREE * cost, added, zero)

        # Points of B that are full take no further part, and soon most are.
        if (left := int(xp.max(xp.sum(demand > 0, axis=1)))) == 0:
            break
        order = xp.argsort(-demand[:, :, 0], axis=1)[:, :left]
        rows = xp.reshape(order + xp.arange(pairs, device=device(a))[:, None] * demand.shape[1], (-1,))
        squares, demand = (
            xp.reshape(xp.take(xp.reshape(x, (-1, x.shape[2])), rows, axis=0), (pairs, left, -1))
            for x in (squares, demand)
        )
    return cost / count


def soft_matrix(
    samples: Clouds, reference: Clouds, squared: bool, on: Any, checkpoint: Checkpoint
) -> np.ndarray:
    """Row i holds the costs between shape i and every other, of the samples and references together.

    Soft matching is asymmetric. As in the published scripts, A is the reference in a mixed pair, and
    otherwise the candidate neighbour. `on` is a torch device.
    """
    import torch

    clouds = np.stack([*samples, *reference], dtype=float)
    stack = torch.asarray(
        (clouds - np.median(clouds[len(samples) :, 0], axis=0)).astype(np.float32), device=on
    )
    size = max(1, (_BATCH_ON_CPU if stack.is_cpu else _BATCH_ON_GPU) // stack.shape[1] ** 2)

    costs = checkpoint.track(np.full((len(clouds), len(clouds)), np.nan))
    np.fill_diagonal(costs, np.inf)
    mirrored = np.s_[len(samples) :, : len(samples)]
    costs[mirrored] = np.inf

    with progress(what="Soft matching", total=int(np.isnan(costs).sum()), unit="pair") as bar:
        for row in range(len(costs)):
            missing = np.flatnonzero(np.isnan(costs[row]))
            for start in range(0, len(missing), size):
                columns = missing[start : start + size]
                pairs = stack[columns], stack[np.full_like(columns, row)]
                costs[row, columns] = values = soft_matching(*pairs, squared=squared).tolist()
                if not np.isfinite(values).all():
                    raise InputError(
                        "The distances between these clouds are too large for soft matching, which works in "
                        "float32. Rescale the clouds, or use protocol exact."
                    )
                bar.update(len(values))
                checkpoint.save_if_due()
    costs[mirrored] = costs.T[mirrored]
    return costs


def require_within_reach(reference: Clouds) -> None:
    if (radius := typical_radius(reference)) > _MOST_RADIUS:
        raise InputError(
            f"reference: shapes about {2 * radius:.3g} units across are too large for soft matching, which "
            f"takes up to {2 * _MOST_RADIUS:g}. Rescale the clouds to about 1, or use protocol exact."
        )


def require_matchable(on: Any, *sets: Clouds) -> None:
    """Refuse clouds that soft matching is not defined for, and a device that torch cannot use."""
    if len(counts := {len(cloud) for clouds in sets for cloud in clouds}) > 1:
        raise InputError(
            f"Soft matching needs clouds of one size, and these have {min(counts):,} to {max(counts):,} "
            "points. Subsample them, or use protocol exact."
        )
    if on is not None:
        import torch

        try:
            torch.zeros(1, device=on).tolist()
        except (RuntimeError, AssertionError, ImportError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(
                f"torch cannot use device {on!r} ({cause}). Leave it out to use the CPU."
            ) from error
