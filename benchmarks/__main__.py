"""Run benchmarks and print their table: python -m benchmarks DATA [NAME ...]."""

import argparse
import importlib
import os
import sys
from pathlib import Path

NAMES = sorted({file.stem for file in Path(__file__).parent.glob("*.py")} - {"__main__", "harness"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real data that docs/benchmarks.md describes")
    parser.add_argument("names", nargs="*", help=f"of {', '.join(NAMES)}; all by default")
    arguments = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    print("| Work | Peer | Ours | Peer's | Ratio | Target |\n| --- | --- | --- | --- | --- | --- |")
    missed = False
    for name in arguments.names or NAMES:
        for result in importlib.import_module(f"benchmarks.{name}").run(arguments.data):
            short = result.target is not None and result.ratio < result.target
            missed |= short
            target = f"{result.target:g}×{', missed' if short else ''}" if result.target else ""
            costs = [f"{cost:.4g} {result.unit}" for cost in (result.ours, result.theirs)]
            print(
                "|",
                " | ".join([result.work, result.peer, *costs, f"{result.ratio:.1f}×", target]),
                "|",
                flush=True,
            )
    sys.exit(missed)


main()
