import resource
import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pointdrift.errors import InputError
from pointdrift.files import PROJECT
from pointdrift.settings import load_settings
from pointdrift.workflow.settings_file import read_settings_file

CLEAN = "name: mine\ndiffpcg:\n  data: C:\\new\\shapes\n  steps: 10\n"


def settings_of(folder, text):
    (file := folder / "mine.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(read_settings_file(file), "mine.yaml")


def aliases(template):
    """Twelve short lines that expand to a trillion values."""
    lines = [f"a{n}: &a{n} " + template.format(*[f"*a{n - 1}"] * 10) for n in range(1, 13)]
    return "\n".join(["a0: &a0 {x: y}", *lines])


LISTS = aliases("[" + "{}, " * 10 + "]")
MAPPINGS = aliases("{{" + "".join(f"k{n}: {{}}, " for n in range(10)) + "}}")
MERGES = aliases("{{<<: [" + "{}, " * 10 + "]}}")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        f"---\n# Mine.\n\n{CLEAN}...\n",
        CLEAN.replace("10", "010"),
        "name: mine\ninjected:\ndiffpcg: {<<: {steps: 3}, steps: 10, data: 'C:\\new\\shapes'}",
        '{\n\t"name": "mine",\n\t"diffpcg": {"data": "C:\\\\new\\\\shapes", "steps": 10}\n}',
    ],
)
def test_ways_to_save_the_same_settings(tmp_path, text):
    assert settings_of(tmp_path, text) == load_settings(
        {"name": "mine", "diffpcg": {"data": r"C:\new\shapes", "steps": 10}}
    )


@pytest.mark.parametrize("word", ["1.10", "03001627", "no", "2024-01-01", "12:30", "1_000", "1e3", "0x1F"])
def test_text_stays_as_it_was_typed(tmp_path, word):
    found = settings_of(
        tmp_path, f"name: {word}\ndiffpcg:\n  categories:\n  - {word}\n  compare:\n    {word}: a"
    )
    assert [found.name, *found.diffpcg.categories, *found.diffpcg.compare] == [word] * 3


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), st.integers(1, 10**9))
def test_what_yaml_writes_is_read_back(tmp_path_factory, data, steps):
    text = yaml.safe_dump({"diffpcg": {"data": data, "steps": steps}})
    found = settings_of(tmp_path_factory.mktemp("settings"), text).diffpcg
    assert (found.data, found.steps) == (data, steps)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("diffpcg:\n  data: a\ndiffpcg:\n  size: small", ", line 3: 'diffpcg' is also on line 1"),
        ("diffpcg:\n  data: a\n  'data': b", ", line 3: 'data' is also on line 2"),
        ('{"name": "a",\n"name": "b"}', ", line 2: 'name' is also on line 1"),
        ("diffpcg:\n\tdata: a", ", line 2: YAML allows no tab"),
        ('diffpcg:\n  data: "C:\\Users\\me"', ", line 2: .*Windows path"),
        ('diffpcg:\n  data: "C:\\data"', ", line 2: .*Windows path"),
        ('diffpcg:\n  data: "C:\\new\\table"', ", line 2: .*Windows path"),
        ("name: a\n---\nname: b", ", line 2: .*single document"),
        ("name: a\n  device: cpu", ", line 2: mapping values"),
        ("cache: a\nname: é".encode("cp1252"), ", line 2: is not UTF-8"),
        ("name: a".encode("utf-16"), ", line 1: is not UTF-8"),
        ("name: !!python/name:os.getcwd", ", line 1: could not determine"),
        ("name:mine", ": holds no settings"),
        ("name: &a [*a]", ", line 1: its aliases expand"),
        pytest.param("name: " + "[" * 2000, ": is nested too deeply", id="deep"),
        pytest.param(MERGES, ", line .*: its aliases expand", id="merges"),
    ],
)
def test_a_fault_is_refused_with_its_file_and_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"mine.yaml{message}"):
        settings_of(tmp_path, text)


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize("text", [LISTS, MAPPINGS], ids=["lists", "mappings"])
def test_nested_aliases_get_one_message(cli, tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    done = cli("run", "--configfile", "mine.yaml", cwd=tmp_path, preexec_fn=capped)
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and "aliases expand" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "arguments", "status", "expected"),
    [
        ("name: 1.10", [], 0, "results/1.10/"),
        ("name: a", ["--config", "name=1.10"], 0, "results/1.10/"),
        ("diffpcg:\n  data: a\ndiffpcg:\n  size: small", [], 2, "mine.yaml, line 3"),
        pytest.param(LISTS, [], 2, "aliases expand", id="aliases"),
    ],
)
def test_plain_snakemake_reads_settings_the_same_way(tmp_path, text, arguments, status, expected):
    (tmp_path / "mine.yaml").write_text(text)
    command = [sys.executable, "-m", "snakemake", "-s", PROJECT / "Snakefile", "-n", "injected_fig4"]
    command += ["--configfile", "mine.yaml", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == status and expected in done.stdout + done.stderr
