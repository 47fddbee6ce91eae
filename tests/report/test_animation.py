import numpy as np
from PIL import Image, ImageSequence

from pointdrift.data.planar import Planar, save_planar
from pointdrift.report.animation import SIDE, animate_planar, animate_shape
from pointdrift.trajectories.store import Trajectories, write_trajectories


def store(folder, cloud, metadata):
    """Noise that moves straight to `cloud`."""
    positions = np.linspace(np.random.default_rng(0).normal(size=cloud.shape), cloud, 11)[None]
    write_trajectories(
        folder / "trajectories.parquet", Trajectories(positions, np.arange(11)[::-1], "seed", metadata)
    )
    return folder


def lit_places(path):
    """For each frame, the x and y of its bright pixels above the text, from -1 to 1 with y up."""
    with Image.open(path) as gif:
        frames = [np.asarray(frame.convert("L"))[:SIDE] > 60 for frame in ImageSequence.Iterator(gif)]
    return [((np.argwhere(frame)[:, ::-1] + 0.5) * 2 / SIDE - 1) * [1, -1] for frame in frames]


def test_noise_becomes_the_data_in_its_place(tmp_path):
    line = np.linspace([-1.5, 1.5], [0, 1.5], 100)
    save_planar(tmp_path / "data.parquet", Planar(line, line))
    metadata = {"name": "<b>données</b> " * 20, "config": "tuned", "source": "a$b_c.csv"}
    animate_planar(store(tmp_path / "tuned", line, metadata), tmp_path / "a.gif")
    first, *_, last = lit_places(tmp_path / "a.gif")
    np.testing.assert_allclose(first.std(axis=0), 1 / 3, rtol=0.25)
    np.testing.assert_allclose([last.min(axis=0), last.max(axis=0)], [[-0.5, 0.5], [0, 0.5]], atol=0.02)


def test_a_shape_stands_upright_and_turns(tmp_path):
    sheet = np.random.default_rng(0).uniform(-1, 1, (100, 3)) * [1, 0, 2]
    metadata = {"category": "door", "variant": "cnf", "source": "mine", "up": "z"}
    animate_shape(store(tmp_path, sheet, metadata), tmp_path / "a.gif")
    widths, heights = np.array([np.ptp(lit, axis=0) for lit in lit_places(tmp_path / "a.gif")[-30:]]).T
    assert heights.min() > 1.2
    assert widths.min() < 0.1 and widths.max() > 0.6
