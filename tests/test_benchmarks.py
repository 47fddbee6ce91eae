import runpy
import subprocess

import pytest

from pointdrift.files import PROJECT

growth = runpy.run_path(str(PROJECT / "benchmarks/harness.py"))["growth"]
SIZES = 1, 4, 10


@pytest.mark.parametrize(("power", "passes"), [(0.5, True), (1, True), (2, False)])
def test_start_up_time_does_not_hide_quadratic_growth(power, passes):
    result = growth("job", SIZES, [2 + 3 * (size / 10) ** power for size in SIZES], "s")
    assert (result.ratio >= result.target) == passes


def test_a_job_that_is_all_start_up_meets_no_target():
    assert growth("job", SIZES, [2.0, 1.9, 2.1], "s").target is None


def test_the_gpu_checks_plan_the_papers_model_at_full_size(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(PROJECT)
    from benchmarks.checks.gpu import workflow_command

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    command = workflow_command(tmp_path, "builtin", 5000)
    done = subprocess.run([*command, "-n"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("gpu=1") == 5  # Training, sampling, soft matching, snapshots, reconstruction.
