"""`pointdrift evaluate`."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from pointdrift.cli.options import labelled
from pointdrift.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from pointdrift.metrics.scores import Scores

_FORMATS = "a .npy, .npz, .pt, HDF5 or Parquet file, FILE::KEY for one of its arrays, or a folder of clouds"


def evaluate(
    samples: Annotated[list[Path], Argument(help=f"Generated clouds, one set for each model: {_FORMATS}.")],
    reference: Annotated[Path, Argument(help="Real clouds that the model was not trained on.")],
    distance: Annotated[list[str] | None, Option(metavar="cd|emd", help="Both, by default.")] = None,
    protocol: Annotated[
        str,
        Option(metavar="NAME", help="exact; or pointflow, pvd, dpm or lion-boxed, as in published tables."),
    ] = "exact",
    train: Annotated[
        Path | None, Option(help="Training clouds: adds their scores and a test for copies.")
    ] = None,
    points: Annotated[
        int | None,
        Option(
            metavar="N", help="Score N points of each shape: PC15k's published ones, or else a seeded draw."
        ),
    ] = None,
    convention: Annotated[
        str | None,
        Option(
            metavar="NAME", help="Which of PC15k's points: pointflow (from 10,000), lion (from 0) or random."
        ),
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
    table: Annotated[
        str | None,
        Option("--format", metavar="markdown|latex|csv", help="Print a table with a row for each model."),
    ] = None,
    name: Annotated[
        list[str] | None,
        Option(help="A model's name in the table, once for each. The file's name by default."),
    ] = None,
    intervals: Annotated[bool, Option("--intervals", help="Show 95% intervals in the table.")] = False,
    published: Annotated[
        str | None,
        Option(metavar="airplane|chair|car", help="Add the rows that papers print under this protocol."),
    ] = None,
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

    protocol, distances = protocol.lower(), distance or ("cd", "emd")
    is_table = bool(table or name or intervals or published or len(samples) > 1)
    options: dict[str, Any] = {"threads": threads, "tolerance": tolerance}
    for_sets: dict[str, Any] = {
        "train": train,
        "points": points,
        "convention": convention,
        "normalised": normalised,
        "device": device,
        "checkpoint": checkpoint,
    }
    if paired:
        if is_table or protocol != "exact" or any(value is not None for value in for_sets.values()):
            raise InputError(
                "--paired takes only one set of samples, --distance, --threshold, --threads and --tolerance."
            )
        with _interruptible():
            errors = scoring.evaluate_pairs(samples[0], reference, distances, threshold=threshold, **options)
        means = {"pairs": len(errors), **errors.mean().to_dict()}
        print(json.dumps(means) if as_json else _describe_pairs(errors, threshold))
        return
    if as_json and (table or intervals or published):
        raise InputError("--format, --intervals and --published are for a table. Leave out them or --json.")
    sets = _named(samples, name) if is_table else {"samples": samples[0]}
    table = (table or "markdown").lower()
    if is_table and not as_json:
        from pointdrift.report.scores import require_layout, score_table

        require_layout(table, published, protocol)
    with _interruptible():
        scores = scoring.evaluate_many(sets, reference, distances, protocol=protocol, **for_sets, **options)
    if not is_table:
        print(json.dumps(scores["samples"].as_dict()) if as_json else describe(scores["samples"]))
    elif as_json:
        print(json.dumps({model: one.as_dict() for model, one in scores.items()}))
    else:
        print(score_table(scores, table, intervals=intervals, published=published))


def _named(paths: list[Path], names: list[str] | None) -> dict[str, Path]:
    if not names:
        stems = {path.absolute().stem: path for path in paths if "::" not in str(path)}
        return stems if len(stems) == len(paths) else labelled(paths)
    if not len(names) == len(set(names)) == len(paths):
        raise InputError(
            f"Give --name once for each of the {len(paths)} sets of samples, each a different one."
        )
    return dict(zip(names, paths, strict=True))


@contextmanager
def _interruptible() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr, flush=True)
        os._exit(130)  # An ordinary exit would wait for the solvers that are running.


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
            for half in () if better else ("samples", "references"):
                shares = (100 * getattr(column, f"{field}_{half}") for column in columns.values())
                rows.append([f"- of the {half}", *(f"{share:.1f}" for share in shares), ""])
    rows.append(["JSD", *(_cell(column, "jsd", 1) for column in columns.values()), "lower"])
    lines = [
        f"Samples: {scores.samples}. References: {scores.references}.",
        f"Protocol: {scores.protocol} ({PROTOCOLS[scores.protocol].summary}).",
        *filter(None, [scores.point_choice]),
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
