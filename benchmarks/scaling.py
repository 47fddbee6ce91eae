"""Each step at ten times its size. The peer is the cost that its runs at one and four times predict."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import pointdrift
from benchmarks.harness import POINTDRIFT, Result, command_cost, cpu_seconds, growth, read
from pointdrift.data.readers.cloudsets import read_cloud_set
from pointdrift.models.shape_model import load_model
from pointdrift.sampling.generation import reconstruct, sample
from pointdrift.trajectories.store import read_trajectories, write_trajectories

#: Costs by name, each with its unit and with the power of the size that its work grows by.
Costs = dict[str, tuple[float, str, int]]
#: Rules by how their names start. The first match counts.
STAGES = {
    "preparing": ("prepare", "injected_split", "choose"),
    "training in 2D": ("injected_train",),
    "training in 3D": ("train",),
    "sampling, with its Parquet files": ("injected_sample", "sample"),
    "diagnostics": ("injected_measure", "diagnostics_measure"),
    "scoring": ("score", "classify"),
    "renders": ("render",),
    "the report": ("page", "animate", "record_run"),
    "figures and tables": ("",),
}
FACTORS = 1, 4, 10


def run(data: Path) -> Iterator[Result]:
    clouds = read(data, "ModelNet10/chair", 800)
    with tempfile.TemporaryDirectory() as scratch:
        runs = [measure(clouds, Path(scratch, str(factor)), factor) for factor in FACTORS]
    for name, (_, unit, power) in runs[0].items():
        yield growth(name, [factor**power for factor in FACTORS], [costs[name][0] for costs in runs], unit)


def measure(clouds: np.ndarray, folder: Path, factor: int) -> Costs:
    folder.mkdir()
    return {**workflow(clouds, folder, factor), **package(clouds, folder, factor)}


def workflow(clouds: np.ndarray, folder: Path, factor: int) -> Costs:
    """Every rule, on a table and a folder. A stage's time is its jobs' wall time, one at a time."""
    angles = np.random.default_rng(0).uniform(1, 12, 1000 * factor)
    pd.DataFrame({"x": angles * np.cos(angles), "y": angles * np.sin(angles)}).to_csv(folder / "spiral.csv")
    (folder / "chairs").mkdir()
    for index, cloud in enumerate(clouds[: 80 * factor]):
        np.save(folder / "chairs" / f"{index}.npy", cloud)
    settings = {
        "injected": {"datasets": ["spiral.csv"], "configs": ["tuned"], "seeds": 1, "samples": 1000 * factor},
        "diffpcg": {
            "data": "chairs",
            "variants": ["cnf", "gaussian", "tuned"],
            "steps": 30 * factor,
            "trajectory_shapes": 2 * factor,
            "scoring": {"shapes": 6 * factor, "points": 512},
        },
        "render": {"pixels": 200, "rays": 2 * factor},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(settings))
    command = POINTDRIFT, "run", "--configfile", "config.yaml", "--cores", 1
    costs = {"Workflow: a dry run": (command_cost(*command, "-n", cwd=folder)[0], "s", 1)}
    _, megabytes = command_cost(*command, cwd=folder)
    seconds, timings = dict.fromkeys(STAGES, 0.0), folder / "results" / "default" / "benchmarks"
    for file in timings.rglob("*.tsv"):
        stage = next(name for name in STAGES if str(file.relative_to(timings)).startswith(STAGES[name]))
        seconds[stage] += pd.read_csv(file, sep="\t").s.item()
    costs |= {f"Workflow: {stage}": (cost, "s", 1) for stage, cost in seconds.items()}
    return costs | {"Workflow: peak memory": (megabytes, "MB", 1)}


def package(clouds: np.ndarray, folder: Path, factor: int) -> Costs:
    """The commands and the functions, on what the workflow made. Scoring grows with the number of pairs."""
    (made,) = folder.glob("results/default/diffpcg/*/tuned")
    stored, trajectories, shapes = made / "model.safetensors", made / "trajectories.parquet", 40 * factor
    first, second = clouds[:shapes], clouds[-shapes:]
    np.save(folder / "first.npy", first)
    np.save(folder / "second.npy", second)
    commands = {
        "sample": ([stored, "--shapes", shapes, "--points", 1024, "--out", "samples.parquet"], 1),
        "evaluate": (["first.npy", "second.npy", "--threads", 1], 2),
        "inspect": ([trajectories, "--out", "inspected"], 1),
    }
    costs: Costs = {}
    for name, (arguments, power) in commands.items():
        seconds, megabytes = command_cost(POINTDRIFT, name, *arguments, cwd=folder)
        costs[f"`pointdrift {name}`"] = seconds, "s", power
        costs[f"`pointdrift {name}`: peak memory"] = megabytes, "MB", 1
    model, states = load_model(stored), read_trajectories(trajectories)
    calls = {
        "`read_cloud_set`": (partial(read_cloud_set, folder / "chairs"), 1),
        "`write_trajectories`": (partial(write_trajectories, folder / "copy.parquet", states), 1),
        "`read_trajectories`": (partial(read_trajectories, trajectories), 1),
        "`sample`": (partial(sample, model, shapes // 4, 1024, 0), 1),
        "`reconstruct`": (partial(reconstruct, model, first[: shapes // 4], 1024, 0), 1),
        "`evaluate`, CD": (partial(pointdrift.evaluate, first, second, "cd", threads=1), 2),
    }
    return costs | {f"Python: {name}": (cpu_seconds(call, 2), "s", n) for name, (call, n) in calls.items()}
