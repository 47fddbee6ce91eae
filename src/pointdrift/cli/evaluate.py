"""`pointdrift evaluate`."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pointdrift.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from pointdrift.metrics.scores import Scores

_FORMATS = "a .npy, .npz, .pt, HDF5 or Parquet file, FILE::KEY for one of its arrays, or a folder of clouds"


def evaluate(
    samples: Annotated[Path, Argument(help=f"Generated clouds: {_FORMATS}.")],
    reference: Annotated[Path, Argument(help="Real clouds that the model was not trained on.")],
    distance: Annotated[list[str] | None, Option(metavar="cd|emd", help="Both, by default.")] = None,
    protocol: Annotated[
        str, Option(metavar="NAME", help="exact; or pointflow, pvd or dpm, as in published tables.")
    ] = "exact",
    train: Annotated[
        Path | None, Option(help="Training clouds: adds their scores and a test for copies.")
    ] = None,
    normalised: Annotated[
        bool | None,
        Option(
            "--normalised/--not-normalised",
            help="With references in LION's format: whether the samples are normalised, as LION's own are.",
        ),
    ] = None,
    threads: Annotated[int | None, Option(metavar="N", help="Every available core, by default.")] = None,
    tolerance: Annotated[float, Option(help="The relative error allowed in MMD; 0 is exact.")] = 1e-4,
    device: Annotated[str | None, Option(help="A torch device, such as cuda, for soft matching.")] = None,
    checkpoint: Annotated[Path | None, Option(help="A file to save work in, and to resume from.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object, with unscaled scores.")] = False,
    paired: Annotated[
        bool,
        Option(
            "--paired",
            help="Score each cloud against the reference in the same place, as for reconstructions.",
        ),
    ] = False,
    threshold: Annotated[
        float, Option(help="With --paired: the F-score's distance, in the data's units.")
    ] = 0.01,
) -> None:
    """Score generated point clouds against real ones: MMD, COV, 1-NNA and JSD."""
    os.environ.setdefault("POT_BACKEND_DISABLE_PYTORCH", "1")  # Or POT would import torch.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Scoring has threads of its own.
    from pointdrift.api import scoring

    try:
        if paired:
            if train or device or checkpoint or normalised is not None or protocol.lower() != "exact":
                raise InputError("--paired takes only --distance, --threshold, --threads and --tolerance.")
            errors = scoring.evaluate_pairs(
                samples,
                reference,
                distance or ("cd", "emd"),
                threshold=threshold,
                threads=threads,
                tolerance=tolerance,
            )
            means = {"pairs": len(errors), **errors.mean().to_dict()}
            print(json.dumps(means) if as_json else _describe_pairs(errors, threshold))
            return
        scores = scoring.evaluate(
            samples,
            reference,
            distance or ("cd", "emd"),
            protocol=protocol.lower(),
            train=train,
            threads=threads,
            tolerance=tolerance,
            device=device,
            checkpoint=checkpoint,
            normalised=normalised,
        )
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr, flush=True)
        os._exit(130)  # An ordinary exit would wait for the solvers that are running.
    print(json.dumps(scores.as_dict()) if as_json else describe(scores))


def describe(scores: "Scores") -> str:
    """The scores as a table, scaled as the field prints them, with what is needed to read it."""
    from tabulate import tabulate

    from pointdrift.metrics.protocols import PROTOCOLS
    from pointdrift.metrics.scores import SCORES

    columns = {"Samples": scores}
    if scores.train:
        columns[f"{scores.train.samples} training shapes"] = scores.train
    rows = []
    for field, (label, scale, better) in SCORES.items():
        if getattr(scores, field) is not None:
            cells = [_cell(column, field, scale) for column in columns.values()]
            unit = f"x {scale}" if better == "lower" else "%"
            rows.append([f"{label} {unit}", *cells, better or f"near {100 * scores.nna_chance:.1f}"])
    rows.append(["JSD", *(_cell(column, "jsd", 1) for column in columns.values()), "lower"])
    lines = [
        f"Samples: {scores.samples}. References: {scores.references}.",
        f"Protocol: {scores.protocol} ({PROTOCOLS[scores.protocol].summary}).",
        "",
        tabulate(rows, ["Score", *columns, "Better"], disable_numparse=True),
        "",
        f"In brackets: {scores.interval_method}.",
    ]
    if scores.copy_summary:
        lines.append(scores.copy_summary)
    lines += [f"Warning: {warning}" for warning in scores.warnings]
    return "\n".join(lines)


def _describe_pairs(errors: "pd.DataFrame", threshold: float) -> str:
    from tabulate import tabulate

    labels = {
        "cd": "CD",
        "emd": "EMD",
        "cd_l1": "CD-L1",
        "f_score": f"F-score at {threshold:g}",
        "hausdorff": "Hausdorff",
    }
    rows = [[labels[name], *errors[name].agg(["mean", "min", "max"])] for name in errors]
    table = tabulate(rows, ["Score", "Mean", "Least", "Most"], floatfmt=".4g")
    return f"Pairs: {len(errors):,}. Distances are in the data's units, and CD in their square.\n\n{table}"


def _cell(scores: "Scores", field: str, factor: int) -> str:
    if getattr(scores, field) is None:
        return "left out"
    value = getattr(scores, field) * factor
    if interval := getattr(scores, f"{field}_interval", None):
        return f"{value:.1f} [{interval[0] * factor:.1f}, {interval[1] * factor:.1f}]"
    return f"{value:#.4g}"
