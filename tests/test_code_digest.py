import pytest

from pointdrift.code_digest import code_digest


@pytest.mark.parametrize(
    ("edited", "same"),
    [
        ("def f(x):  # A remark.\n\n    return (x + 1)\n", True),
        ('"""A module."""\ndef f(x):\n    """A function."""\n    return x + 1\n', True),
        ("def f(x):\n    return x + 2\n", False),
    ],
)
def test_only_what_runs_counts(tmp_path, edited, same):
    (before := tmp_path / "before.py").write_text("def f(x):\n    return x + 1\n")
    (after := tmp_path / "after.py").write_text(edited)
    assert (code_digest(before) == code_digest(after)) == same
