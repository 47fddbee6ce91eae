import numpy as np
import pytest
import torch
from scipy.spatial import cKDTree

from pointdrift.models.pointwisenet import STN, VLAD, nearest_anchors, vlad
from pointdrift.models.shape_model import untrained
from pointdrift.training.recipes import recipe


def shaken(module):
    """Away from the zeros that some layers start at."""
    torch.manual_seed(0)
    for weight in module.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    return module


def test_equation_13_on_a_worked_example():
    points = torch.tensor([[1.0, 2.0], [4.0, 0.0], [0.0, 0.0]])
    words = torch.tensor([[0.0, 0.0], [2.0, 2.0], [4.0, 1.0], [9.0, 9.0]])
    assignment = torch.tensor([[0.25, 0.75, 0, 0], [0, 0, 1, 0], [0.5, 0, 0.5, 1]])
    # 0.25 (1, 2) + 0.75 (-1, 0);  (0, -1);  0.5 (0, 0) + 0.5 (-4, -1) + (-9, -9)
    assert vlad(points, words, assignment).tolist() == [[-0.5, 0.5], [0, -1], [-11, -9.5]]


def test_a_point_is_shared_among_its_nearest_words():
    layer = VLAD(1, words=3, kept=2)
    layer.words.data = torch.tensor([[0.0], [2.0], [5.0]])
    residual, assignment = layer(torch.tensor([[0.5]]))
    near = 1 / (1 + np.exp(-(1.5**2 - 0.5**2) / 2))
    assert assignment[0].tolist() == pytest.approx([near, 1 - near, 0])
    assert residual.item() == pytest.approx(near * 0.5 - (1 - near) * 1.5, abs=1e-6)


def test_neighbours_are_those_of_a_kd_tree():
    torch.manual_seed(0)
    points, anchors = torch.randn(1, 100, 3), torch.randn(1, 30, 3)
    np.testing.assert_array_equal(
        nearest_anchors(points, anchors, 5)[0], cKDTree(anchors[0]).query(points[0], 5)[1]
    )


def test_the_stn_starts_as_the_identity_and_stays_rigid():
    stn, inputs = STN(8, 4), (torch.randn(3, 10, 3), torch.randn(3, 4))
    assert (stn(*inputs) == torch.eye(4, 3)).all()
    rotation = shaken(stn)(*inputs)[:, :3]
    assert (rotation - torch.eye(3)).abs().max() > 0.01
    torch.testing.assert_close(rotation @ rotation.mT, torch.eye(3).expand(3, 3, 3))
    torch.testing.assert_close(rotation.det(), torch.ones(3))


def test_a_prediction_depends_on_time_latent_and_anchors_but_not_on_the_point_count():
    denoiser = shaken(untrained(recipe("cnf", "small").config, 0, {}).denoiser)
    points, time, latent = torch.randn(1, 400, 3), torch.tensor([0.3]), torch.randn(1, 32)
    output = denoiser(points, time, latent)
    torch.testing.assert_close(denoiser(points[:, :100], time, latent), output[:, :100], atol=1e-3, rtol=1e-3)
    moved = points.clone()
    moved[:, : denoiser.anchors] += 1
    for changed in [(moved, time, latent), (points, time + 0.1, latent), (points, time, -latent)]:
        assert (denoiser(*changed) - output)[:, -100:].abs().max() > 1e-2
