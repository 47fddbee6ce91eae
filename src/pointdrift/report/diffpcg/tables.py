"""Tables 1 to 4. The CSV holds this run's figures, unscaled; the paper's stand in a block of their own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from pointdrift.files import StrPath
from pointdrift.report.diffpcg.labels import METHODS, PRIORS, distinct, provenance
from pointdrift.report.diffpcg.stored import measured, printed
from pointdrift.report.scores import (
    BOLD_NOTE,
    SCALES_NOTE,
    SCORE_COLUMNS,
    Columns,
    Row,
    mean_cells,
    score_block,
)
from pointdrift.report.table import Block, save_table

Paths = Iterable[StrPath]
_COSTS: Columns = {
    "train_seconds": ("Training, s", 1, ".0f"),
    "sample_seconds": ("Sampling, s per shape", 1, ".2g"),
    "copy_share": ("Copies, %", 100, ".0f"),
}
_ERRORS: Columns = {
    "cd": ("CD ↓", 1e3, "#.4g"),
    "floor_cd": ("CD floor", 1e3, "#.4g"),
    "emd": ("EMD ↓", 1e2, "#.4g"),
    "floor_emd": ("EMD floor", 1e2, "#.4g"),
    "nearer_than_training": ("Nearer than training set, %", 100, ".0f"),
}
_HEADINGS = {
    **{name: column[0] for name, column in {**SCORE_COLUMNS, **_ERRORS}.items()},
    "category": "Category",
    "method": "Model",
    "modelnet10": "ModelNet10",
    "modelnet40": "ModelNet40",
}


def _printed_block(table: int, data: str) -> Block:
    cells = printed(table)
    for row, column in enumerate(cells.pop("uncertain")):
        if column:
            cells.loc[row, column] += "?"
    return Block(f"Printed in the paper, not measured here ({data})", cells.rename(columns=_HEADINGS))


def _score_blocks(scores: pd.DataFrame, names: Mapping[str, str], columns: Columns) -> list[Block]:
    blocks = []
    for protocol, frame in scores.groupby("protocol", sort=False):
        rows = [
            Row(
                {"Category": category, "Model": names.get(method, method), "Samples": draws.samples.iloc[0]},
                draws,
                None if method == "train" else str(category),
            )
            for (category, method), draws in frame.groupby(["category", "method"], sort=False)
        ]
        blocks.append(
            score_block(f"Measured here: {distinct(frame.source)}; protocol {protocol}", rows, columns)
        )
    return blocks


def warnings_of(scores: pd.DataFrame) -> list[str]:
    """A note for each warning in these rows of scores, which says whose it is."""
    rows = scores.reindex(columns=["category", "method", "warnings"]).dropna()
    methods: dict[tuple[str, str], dict[str, None]] = {}
    for category, method, warnings in rows.itertuples(index=False):
        for warning in warnings.splitlines():
            methods.setdefault((category, warning), {})[METHODS.get(method, method)] = None
    return [
        f"Warning for {category} ({', '.join(names)}): {warning}"
        for (category, warning), names in methods.items()
    ]


def _score_notes(scores: pd.DataFrame) -> list[str]:
    references = "; ".join(
        f"{row.category}, {row.references} {row.split} shapes of {row.points:,} points"
        for row in scores.drop_duplicates("category").itertuples()
    )
    seeds = scores.seed.nunique()
    return [
        f"{provenance(distinct(scores.source), distinct(scores['size']))} References: {references}. "
        + (f"Mean ± standard deviation over {seeds} seeds." if seeds > 1 else "One seed."),
        f"{SCALES_NOTE} With as many samples as references, the ideal 1-NNA is 50. The CSV has intervals, "
        f"and the ideal for other counts. {BOLD_NOTE}",
        "Copying is the verdict of the test for copies of training shapes. The CSV gives its grounds.",
        *warnings_of(scores),
    ]


def generation_table(paths: Paths, scores: pd.DataFrame, beside_printed: bool = True) -> None:
    blocks = _score_blocks(scores, METHODS, {**SCORE_COLUMNS, **_COSTS})
    notes = [
        *_score_notes(scores),
        "The training set's row shows what perfect copies get at this point count. "
        "Times are CPU seconds on a CPU and wall seconds on a GPU; these ran on: "
        f"{distinct(scores.train_device)}.",
    ]
    if beside_printed:
        blocks.append(_printed_block(1, "ShapeNet"))
        notes.append(
            "The printed rows mix protocols, so they do not compare with ours or with one another. Their "
            "caption scales MMD-CD by 10², though the rows taken from earlier papers are at 10³, and JSD has "
            "no stated scale. A ? marks a figure in doubt: 50.66 is not a multiple of 1/704; 69.27 is 69.24 "
            "in Table 2."
        )
    save_table(paths, scores, blocks, notes)


def priors_table(paths: Paths, scores: pd.DataFrame) -> None:
    notes = [*_score_notes(scores), "The printed figure with a ? is 69.27 in the paper's Table 1."]
    save_table(
        paths, scores, [*_score_blocks(scores, PRIORS, SCORE_COLUMNS), _printed_block(2, "ShapeNet")], notes
    )


def reconstruction_summary(errors: pd.DataFrame) -> pd.DataFrame:
    """A row for each category's own model and one for the joint model, with standard errors."""
    errors = errors.assign(nearer_than_training=errors.cd < errors.nearest_train_cd)
    rows = []
    for _, shapes in errors.groupby(
        ["variant", errors.category.where(errors.variant != "joint", "")], sort=False
    ):
        labels = {
            name: distinct(shapes[name]) for name in ("category", "variant", "size", "source", "points")
        }
        means = shapes[[*_ERRORS, "nearest_train_cd"]].mean().to_dict()
        errors_of_mean = shapes[["cd", "emd"]].sem().add_suffix("_standard_error").to_dict()
        rows.append(
            {
                **labels,
                "categories": shapes.category.nunique(),
                "shapes": len(shapes),
                **means,
                **errors_of_mean,
            }
        )
    return pd.DataFrame(rows)


def reconstruction_table(paths: Paths, errors: pd.DataFrame) -> None:
    summary = reconstruction_summary(errors)
    models = {"cnf": "Table 1's model", "autoencoder": "Own auto-encoder", "joint": "Joint auto-encoder"}
    cells = [
        {
            "Category": row.category if row.categories <= 10 else f"{row.categories} categories",
            "Model": models[row.variant],
            "Shapes": row.shapes,
            "Points": row.points,
        }
        | mean_cells(summary.loc[[row.Index]], _ERRORS)
        for row in summary.itertuples()
    ]
    notes = [
        f"{provenance(distinct(errors.source), distinct(errors['size']))} Held-out shapes, in the data's own "
        "units. CD is × 10³ and exact EMD × 10². The floor is the distance to other points of the same "
        "shape. The last column is the share of reconstructions nearer to their input, by CD, than any "
        "training shape.",
        "The joint auto-encoder is trained on the categories in its row, each shape standardised and turned "
        "at random about the vertical. The paper does not state its units.",
    ]
    if (summary.variant == "cnf").any():
        notes.append("At this size, a category's row reuses the generator of Table 1 to save time.")
    ours = Block(f"Measured here: {distinct(errors.source)}", pd.DataFrame(cells))
    save_table(paths, summary, [ours, _printed_block(3, "ShapeNet")], notes)


def classification_table(paths: Paths, accuracies: pd.DataFrame, trained_on: Sequence[str]) -> None:
    paper = _printed_block(4, "accuracy, %")
    swapped = "The printed columns look swapped: ModelNet10 is the easier set."
    if accuracies.empty:
        reason = "Nothing was measured: the data has one category. Name a set under diffpcg.classification."
        save_table(paths, pd.DataFrame(columns=["set", "encoder", "accuracy"]), [paper], [reason, swapped])
        return
    cells = [
        {
            "Set": name,
            "Classes": rows.classes.iloc[0],
            "Train": rows.train_shapes.iloc[0],
            "Test": rows.test_shapes.iloc[0],
        }
        | {f"{row.encoder.capitalize()} encoder": f"{100 * row.accuracy:.1f}" for row in rows.itertuples()}
        for name, rows in accuracies.groupby("set", sort=False)
    ]
    categories = ", ".join(trained_on) if len(trained_on) <= 10 else f"{len(trained_on)} categories"
    notes = [
        f"{provenance(distinct(accuracies.source), distinct(accuracies['size']))} The encoder is the joint "
        f"auto-encoder's, trained without labels on the training split of {categories}. "
        "A linear SVM reads its standardised posterior means.",
        swapped,
    ]
    save_table(paths, accuracies, [Block("Measured here (accuracy, %)", pd.DataFrame(cells)), paper], notes)


def write_table(paths: Paths, rows: Paths, number: int, **options: Any) -> None:
    """The paper's table of that number, from the files of its measured rows."""
    tables: list[Callable[..., None]]
    tables = [generation_table, priors_table, reconstruction_table, classification_table]
    tables[number - 1](paths, measured(rows), **options)
