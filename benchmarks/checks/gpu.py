"""Every GPU check in one command, from a checkout: python -m benchmarks.checks.gpu.

It trains, samples and scores the paper's model through the workflow, then runs the CUDA tests and the GPU
benchmarks. It fails if any of them does, or if they take over 25 minutes together.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import torch
import yaml

from benchmarks.harness import POINTDRIFT
from pointdrift.files import PROJECT, write_text

MOST_MINUTES = 25


def workflow_command(folder: Path, data: str, steps: int) -> list[str]:
    """Write the settings into `folder`, and return the command that runs them there."""
    study = {"data": data, "categories": ["airplane"], "size": "full", "steps": steps, "threads": 4}
    study["scoring"] = {"protocols": ["exact", "pvd"]}
    write_text(folder / "gpu.yaml", yaml.safe_dump({"name": "gpu", "device": "cuda", "diffpcg": study}))
    made = ["scores-exact.parquet", "scores-pvd.parquet", "progress.parquet", "errors.parquet"]
    targets = [f"results/gpu/diffpcg/airplane/cnf/{file}" for file in made]
    return [POINTDRIFT, "run", *targets, "--configfile", "gpu.yaml", "--profile", "gpu"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a data set with airplanes; built-in shapes by default")
    parser.add_argument("--steps", type=int, default=5000, help="training steps of the workflow's model")
    parser.add_argument("--folder", type=Path, default=PROJECT, help="where results/gpu is written")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit(f"torch {torch.__version__} finds no GPU.")
    data = str(arguments.data.resolve()) if arguments.data else "builtin"
    stages = {
        "workflow": (workflow_command(arguments.folder, data, arguments.steps), arguments.folder),
        "tests": ([sys.executable, "-m", "pytest", "tests/test_cuda.py", "-m", "not slow"], PROJECT),
        "benchmarks": ([sys.executable, "-m", "benchmarks", ".", "gpu"], PROJECT),
    }
    outcomes = {}
    for name, (command, folder) in stages.items():
        began = time.monotonic()
        outcomes[name] = subprocess.run(command, cwd=folder).returncode, (time.monotonic() - began) / 60
    for name, (status, minutes) in outcomes.items():
        print(f"{name}: {'failed' if status else 'passed'} in {minutes:.1f} minutes")
    statuses, times = zip(*outcomes.values(), strict=True)
    if sum(times) > MOST_MINUTES:
        sys.exit(f"The checks took {sum(times):.1f} minutes, and the limit is {MOST_MINUTES}.")
    sys.exit(any(statuses))


if __name__ == "__main__":
    main()
