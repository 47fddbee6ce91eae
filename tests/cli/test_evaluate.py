import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from pointdrift import evaluate


@pytest.fixture
def clouds(tmp_path):
    """Three sets, also saved as samples.npy, reference.npy and train.npy. The samples copy the last."""
    reference, train = np.random.default_rng(0).normal(size=(2, 12, 32, 3))
    sets = {"samples": train[:7], "reference": reference, "train": train}
    for name, stack in sets.items():
        np.save(tmp_path / name, stack)
    return sets


def test_json_is_the_python_result_and_needs_no_torch(cli, clouds, tmp_path):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = cli("evaluate", "samples.npy", "reference.npy", "--json", cwd=tmp_path, env=environment)
    assert json.loads(done.stdout) == evaluate(clouds["samples"], clouds["reference"]).as_dict()
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numba" in imported
    assert not imported & {"torch", "pandas"}


def test_the_table_exposes_copies(cli, clouds, tmp_path):
    options = "--train", "train.npy", "--distance", "cd", "--protocol", "dpm", "--threads", 1
    table = cli("evaluate", "samples.npy", "reference.npy", *options, cwd=tmp_path).stdout
    scores = evaluate(clouds["samples"], clouds["reference"], "cd", protocol="dpm")
    for text in ("Protocol: dpm", f"{1000 * scores.mmd_cd:.1f}", "7 training shapes", "are copies", "Wilson"):
        assert text in table
    assert "MMD-EMD" not in table


def test_a_folder_of_unequal_clouds(cli, clouds, tmp_path):
    samples = [cloud[: 20 + index] for index, cloud in enumerate(clouds["samples"])]
    (tmp_path / "my data (v2)").mkdir()
    for index, cloud in enumerate(samples):
        np.save(tmp_path / "my data (v2)" / f"{index}.npy", cloud)
    done = cli("evaluate", "my data (v2)", "reference.npy", "--json", cwd=tmp_path)
    assert json.loads(done.stdout) == evaluate(samples, clouds["reference"]).as_dict()


@pytest.mark.parametrize(
    ("stack", "cause"), [(np.full((4, 9, 3), np.nan), "NaN"), (np.ones((4, 9, 2)), "2D"), (None, "")]
)
def test_bad_input_gets_one_message_naming_the_file(cli, clouds, tmp_path, stack, cause):
    if stack is not None:
        np.save(tmp_path / "bad.npy", stack)
    done = cli("evaluate", "samples.npy", "bad.npy", cwd=tmp_path)
    [message] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert "bad.npy" in message
    assert cause in message


@pytest.mark.slow
def test_a_log_gets_the_time_left_and_ctrl_c_does_not_wait_for_the_solver(tmp_path):
    for name, points in (("a", 2000), ("b", 2001)):
        np.save(tmp_path / name, np.random.default_rng(points).normal(size=(300, points, 3)))
    # A process started in the background inherits an ignored SIGINT.
    program = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    program += "from pointdrift.cli.main import main; main()"
    command = [sys.executable, "-c", program, "evaluate", "a.npy", "b.npy"]
    with subprocess.Popen(
        [*command, "--threads", "1"], cwd=tmp_path, stderr=subprocess.PIPE, text=True
    ) as job:
        try:
            assert " left" in job.stderr.readline()
            job.send_signal(signal.SIGINT)
            assert (job.wait(3), job.stderr.readlines()[-1]) == (130, "Interrupted.\n")
        finally:
            job.kill()


def test_the_table_shows_warnings(cli, clouds, tmp_path):
    np.save(tmp_path / "far", 100 * clouds["samples"])
    options = "--distance", "cd", "--protocol", "pvd"
    table = cli("evaluate", "far.npy", "reference.npy", *options, cwd=tmp_path).stdout
    for text in ("Warning: The samples are", "Warning: This protocol is for", "left out "):
        assert text in table


def test_references_in_lions_format_and_samples_named_by_key(cli, clouds, tmp_path):
    samples, reference = clouds["samples"], clouds["reference"]
    np.savez(tmp_path / "lion", ref=(reference - 1) / 4, mean=np.ones((12, 1, 3)), std=np.full((12, 1, 1), 4))
    np.savez(tmp_path / "made", plain=samples, normalised=(samples - 1) / 4)
    expected = evaluate(samples, reference, "cd").mmd_cd
    for key, flag in (("plain", "--not-normalised"), ("normalised", "--normalised")):
        done = cli(
            "evaluate", f"made.npz::{key}", "lion.npz", flag, "--distance", "cd", "--json", cwd=tmp_path
        )
        assert done.returncode == 0, done.stderr
        assert json.loads(done.stdout)["mmd_cd"] == pytest.approx(expected, rel=1e-4)
    assert "--not-normalised" in cli("evaluate", "samples.npy", "lion.npz", cwd=tmp_path).stderr


def test_a_checkpoint_never_replaces_a_model(cli, clouds, tmp_path):
    (model := tmp_path / "model.safetensors").write_bytes(b"weights")
    done = cli("evaluate", "samples.npy", "reference.npy", "--checkpoint", model, cwd=tmp_path)
    assert (done.returncode, model.read_bytes()) == (2, b"weights")
    assert "model.safetensors exists, and is not a checkpoint" in done.stderr


def test_several_models_share_one_table(cli, clouds, tmp_path):
    sets = "samples.npy", "train.npy", "reference.npy", "--distance", "cd"
    found = json.loads(cli("evaluate", *sets, "--json", cwd=tmp_path).stdout)
    assert list(found) == ["samples", "train"]
    for name, scores in found.items():
        alone = evaluate(clouds[name], clouds["reference"], "cd")
        assert (scores["nna_cd"], scores["mmd_cd"]) == pytest.approx((alone.nna_cd, alone.mmd_cd), rel=1e-4)
    table = cli("evaluate", *sets, "--format", "LaTeX", "--name", "A_1", "--name", "B", cwd=tmp_path).stdout
    assert r"{}A\_1 & " in table and table.endswith("\\end{table}\n")
