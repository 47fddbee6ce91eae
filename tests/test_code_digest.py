import os
import shutil
import subprocess
import sys

import pytest

from pointdrift.files import PROJECT
from pointdrift.runtime.code_digest import code_digest, files_behind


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


@pytest.mark.parametrize(
    ("edited", "same"),
    [
        ("if x:\n    raise KeyError(f'no {x}!')\nlog.info('done with %s', x)\ny = 'a'", True),
        ("if x:\n    raise ValueError('lacking')\nlog.info('%s', x)\ny = 'a'", False),
        ("if x:\n    raise KeyError('lacking')\nlog.info('%s', x)\ny = 'b'", False),
    ],
)
def test_the_wording_of_a_message_does_not_count(tmp_path, edited, same):
    (before := tmp_path / "before.py").write_text(
        "if x:\n    raise KeyError('lacking')\nlog.info('%s', x)\ny = 'a'"
    )
    (after := tmp_path / "after.py").write_text(edited)
    assert (code_digest(before) == code_digest(after)) == same


def test_the_digest_is_the_same_on_every_python(tmp_path):
    """A cluster and a laptop seldom have one version, and 3.12 added a field to every function and class."""
    (file := tmp_path / "code.py").write_text("class A:\n    def f(self, x=0):\n        return f'{x:>3} m'\n")
    assert code_digest(file) == "486ffaca67983165"


@pytest.mark.parametrize(
    "code",
    [
        "from pointdrift import chamfer",
        "from pointdrift import *",
        "import pointdrift\npointdrift.chamfer(a, b)",
        "import pointdrift as drift\ndrift.chamfer(a, b)",
        "from pointdrift.metrics.kernels import chamfer",
        "def f():\n    import pointdrift.metrics.kernels.chamfer",
        "importlib.import_module('pointdrift.metrics.kernels.chamfer')",
    ],
)
def test_no_way_to_import_escapes(tmp_path, code):
    (script := tmp_path / "script.py").write_text(code)
    assert PROJECT / "src/pointdrift/metrics/kernels/chamfer.py" in files_behind(script)


def test_relative_imports_and_a_packages_own_file_count(tmp_path):
    package = tmp_path / "pointdrift"
    (package / "inner").mkdir(parents=True)
    (package / "runtime").mkdir()
    shutil.copy(PROJECT / "src/pointdrift/runtime/code_digest.py", package / "runtime")
    for name in ("__init__", "above", "unused", "inner/__init__", "inner/beside", "inner/named"):
        (package / f"{name}.py").touch()
    (package / "inner/start.py").write_text(
        "from . import beside\nfrom .named import x\nfrom ..above import y"
    )
    code = (
        "from pointdrift.runtime.code_digest import *; print(*(f.stem for f in files_behind(Path(input()))))"
    )
    options = {"env": os.environ | {"PYTHONPATH": str(tmp_path)}, "input": str(package / "inner/start.py")}
    found = subprocess.check_output([sys.executable, "-c", code], text=True, **options)
    assert sorted(found.split()) == ["__init__", "above", "beside", "named", "start"]


@pytest.mark.parametrize("script", ["train_shapes", "injected_train", "injected_split"])
def test_training_depends_on_no_table_of_recipes_and_no_reader(script):
    behind = {file.stem for file in files_behind(PROJECT / "scripts" / f"{script}.py")}
    assert not behind & {"recipes", "catalogue", "containers", "clouds"}


def test_planning_needs_no_heavy_import():
    code = "import sys, pointdrift.workflow.catalogue, pointdrift.workflow.engine; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "pandas", "matplotlib"} & set(loaded)
