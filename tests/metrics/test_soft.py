from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from pointdrift import evaluate
from pointdrift.errors import InputError
from pointdrift.metrics.soft import soft_matching


def by_explicit_plan(a, b, squared):
    """The definition, with the whole plan kept and no shortcuts."""
    distances = cdist(a, b)
    plan = np.zeros_like(distances)
    supply, demand = np.ones(len(a)), np.ones(len(b))
    for level in range(7, -3, -1):
        published = (plan * distances).sum() / len(a)
        wishes = np.exp(-(4.0**level if level > -2 else 0) * distances**2) * demand
        offers = wishes * (supply / (wishes.sum(axis=1) + 1e-9))[:, None]
        accepted = offers * np.minimum(demand / (offers.sum(axis=0) + 1e-9), 1)
        plan += accepted
        supply, demand = (
            np.maximum(supply - accepted.sum(axis=1), 0),
            np.maximum(demand - offers.sum(axis=0), 0),
        )
    whole = (plan * distances ** (2 if squared else 1)).sum() / len(a)
    return whole if squared or whole > 1.05 * published else published


@pytest.mark.parametrize(("squared", "power"), [(False, 1), (True, 2)])
def test_a_worked_case(squared, power):
    # Both points of A are 0.01 from the first of B. At the first level each offers it a whole unit,
    # and half of each is accepted. The other halves go, later, to the points 0.49 and 0.51 away.
    a, b = np.array([[[-0.01, 0], [0.01, 0]]]), np.array([[[0.0, 0], [0.5, 0]]])
    expected = (0.01**power + 0.5 * 0.49**power + 0.5 * 0.51**power) / 2
    assert soft_matching(a, b, squared=squared) == pytest.approx([expected], rel=1e-6)


@pytest.mark.parametrize("squared", [False, True])
@pytest.mark.parametrize("scale", [0.05, 1, 10])
def test_batches_equal_the_definition(shapes, squared, scale):
    a, b = scale * shapes(0, 5, 100), scale * shapes(1, 5, 100)
    expected = [by_explicit_plan(*pair, squared) for pair in zip(a, b, strict=True)]
    assert soft_matching(a, b, squared=squared) == pytest.approx(expected, rel=1e-6)
    single = soft_matching(a.astype(np.float32), b.astype(np.float32), squared=squared)
    assert single == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("protocol", ["pointflow", "pvd", "dpm"])
def test_protocols(shapes, oracle, protocol):
    clouds = shapes(2, 11)
    scores = evaluate(clouds[:5], clouds[5:], protocol=protocol)
    if protocol == "dpm":
        clouds -= (clouds.min(axis=1, keepdims=True) + clouds.max(axis=1, keepdims=True)) / 2
        clouds /= np.abs(clouds).max(axis=(1, 2), keepdims=True)
    costs = np.array([[by_explicit_plan(a, b, protocol == "pvd") for b in clouds] for a in clouds])
    costs[:5, 5:] = costs[5:, :5].T
    np.fill_diagonal(costs, np.inf)
    across, is_sample = costs[5:, :5], np.arange(11) < 5
    nna = np.mean(is_sample[costs.argmin(axis=0)] == is_sample)
    assert scores.protocol == protocol
    oracle.agree(scores, "emd", (across.min(axis=1).mean(), len(set(across.argmin(axis=0))) / 6, nna))
    oracle.agree(scores, "cd", oracle.scores(clouds[:5], clouds[5:], oracle.cd))


def test_threads_change_nothing(shapes):
    one, three = (evaluate(shapes(0, 5, 300), shapes(1, 4, 300), protocol="pvd", threads=n) for n in (1, 3))
    assert one == three


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_torch_agrees_with_numpy(shapes, device):
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    samples, reference = shapes(0, 5), shapes(1, 6)
    expected = evaluate(samples, reference, protocol="pvd")
    scores = evaluate(torch.tensor(samples, device=device), reference, protocol="pvd", device=device)
    assert scores.mmd_emd == pytest.approx(expected.mmd_emd, rel=1e-4)
    assert replace(scores, mmd_emd=0) == replace(expected, mmd_emd=0)


def test_refusals(shapes):
    with pytest.raises(InputError, match="40 to 48"):
        evaluate(shapes(0, 2, 40), shapes(1, 2), protocol="pvd")
    with pytest.raises(InputError, match="cannot use device 'abacus'"):
        evaluate(shapes(0, 2), shapes(1, 2), protocol="pvd", device="abacus")


@pytest.mark.parametrize("scale", [30, 1000])
def test_references_too_large_to_match_are_refused(shapes, scale):
    with pytest.raises(InputError, match=r"reference: .*too large for soft matching"):
        evaluate(scale * shapes(0, 3), scale * shapes(1, 3), protocol="pointflow")


@pytest.mark.parametrize("scale", [1, 5, 10, 30, 1000])
def test_unmoved_mass_is_not_free(shapes, oracle, scale):
    a, b = scale * shapes(0, 8), scale * shapes(1, 8)
    assert (soft_matching(a, b, squared=False) > 0.95 * np.array(list(map(oracle.emd, a, b)))).all()
