import numpy as np
import pandas as pd
import pytest

from pointdrift.cli.inspect import inspect as command
from pointdrift.errors import InputError
from pointdrift.trajectories.store import Trajectories, write_trajectories


def inspect(path, out, means=None, **options):
    command([path], out, means and [means], **options)


def lines(dimensions):
    """Twelve points fly in from radius 3 to a unit circle, in 20 equal steps."""
    angle = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    ring = np.column_stack([np.cos(angle), 0.6 * np.sin(angle), 0.8 * np.sin(angle)])
    ring = ring if dimensions == 3 else np.column_stack([np.cos(angle), np.sin(angle)])
    return np.linspace(3, 1, 21)[:, None, None] * ring


def assert_closed_forms(folder):
    steps = pd.read_csv(folder / "steps.csv")
    np.testing.assert_allclose(steps[["velocity", "move_alignment"]], [[0.1, 1]] * 20)
    np.testing.assert_allclose(steps["shape_gap"], np.linspace(2, 0.1, 20))
    summary = pd.read_csv(folder / "summary.csv").iloc[0]
    expected = {"displacement": 2, "straightness": 1, "settled_step": 18}
    expected |= {"formation_step": 2, "refinement_step": 18, "phase_contrast": 1}
    assert summary[list(expected)].to_dict() == pytest.approx(expected)
    for name in ("overview.png", "overview.svg", "formation.pdf", "summary.md", "paths.csv"):
        assert (folder / name).stat().st_size
    return steps


def test_straight_lines_in_2d_from_an_array(tmp_path, capsys):
    np.save(path := tmp_path / "a$b_c <b>données.npy", lines(2))
    inspect(path, tmp_path / "out")
    assert "alignment" not in assert_closed_forms(tmp_path / "out")
    assert "Left out: drift alignment (eq. 13)" in capsys.readouterr().out


def test_straight_lines_in_3d_from_parquet_with_means(tmp_path, cli):
    run = Trajectories(lines(3)[None], np.linspace(1, 0, 21), "shape")
    write_trajectories(path := tmp_path / "run.parquet", run)
    done = cli("inspect", path, "--means", path, "--up", "z", "--out", tmp_path / "out")
    assert (done.returncode, done.stderr) == (0, "")
    steps = assert_closed_forms(tmp_path / "out")
    np.testing.assert_allclose(steps[["alignment", "drift_velocity", "noise_velocity"]], [[1, 0.1, 0]] * 20)
    assert "Left out: drift alignment" not in done.stdout and "need the model" in done.stdout


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((9, 2)), r"has shape \(9, 2\)"),
        (np.zeros((9, 3, 40)), "coordinates last"),
        (np.zeros((1, 9, 2)), "at least two states"),
        (np.full((4, 9, 2), np.nan), "not finite"),
        (np.array([{"a": 1}]), "pickled"),
    ],
)
def test_a_bad_array_is_refused_before_anything_is_written(tmp_path, array, cause):
    np.save(tmp_path / "bad.npy", array)
    with pytest.raises(InputError, match=rf"bad\.npy: .*{cause}"):
        inspect(tmp_path / "bad.npy", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_users_file_in_the_folder_is_kept_and_a_second_run_works(tmp_path):
    np.save(path := tmp_path / "run.npy", np.stack([lines(2), -lines(2)], axis=1))
    np.save(means := tmp_path / "means.npy", np.load(path)[1:])
    (own := tmp_path / "summary.tex").write_text("my paper")
    with pytest.raises(InputError, match=r"summary\.tex: would be replaced"):
        inspect(path, tmp_path)
    assert (own.read_text(), set(tmp_path.iterdir())) == ("my paper", {path, means, own})
    inspect(path, tmp_path, overwrite=True)
    inspect(path, tmp_path, means)
    assert "displacement" in own.read_text()
    steps = pd.read_csv(tmp_path / "steps.csv")
    np.testing.assert_allclose(steps[["drift_velocity", "noise_velocity"]], [[0.1, 0]] * 40)


def test_other_mistakes_are_named(tmp_path):
    np.save(good := tmp_path / "good.npy", lines(2))
    np.save(short := tmp_path / "short.npy", lines(2)[2:])
    np.savez(two := tmp_path / "two.npz", lines(2), lines(2))
    (cut := tmp_path / "cut.npy").write_bytes(good.read_bytes()[:300])
    for arguments, cause in [
        ((tmp_path / "absent.npy", tmp_path), "no such file"),
        ((two, tmp_path), "2 entries"),
        ((cut, tmp_path), r"cut\.npy: .*copy it again"),
        ((good, tmp_path, short), "a mean for every state"),
        ((good, good), "cannot be made a folder"),
    ]:
        with pytest.raises(InputError, match=cause):
            inspect(*arguments)
