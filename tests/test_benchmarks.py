import runpy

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
