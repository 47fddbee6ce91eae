"""The `injected_metrics` table."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from pointdrift.files import PROJECT, StrPath
from pointdrift.report.injected.measured import Measured, from_datasaurus, load_measured
from pointdrift.report.injected.stored import made_from, thinning
from pointdrift.report.table import Block, save_table
from pointdrift.trajectories.tables import Diagnostics

#: Each column's heading and decimals.
_QUALITY = {
    "w1_marginal": ("Marginal W1", 3),
    "w2": ("W2", 3),
    "chamfer": ("Chamfer", 4),
    "w2_held_out": ("Held-out W2", 3),
    "held_out_gap": ("Held-out gap", 3),
    "memorisation": ("Memorisation", 2),
}
_MOTION = {
    "displacement": ("Displacement", 2),
    "drift_displacement": ("Drift's", 2),
    "noise_displacement": ("Noise's", 2),
    "formation_step": ("Formation from step", 1),
    "refinement_step": ("Refinement from step", 1),
    "settled_step": ("Settled at step", 1),
}
_DENOISING = {
    "noise_error": ("Noise error", 3),
    "excess_error": ("Excess error", 3),
    "alpha_bar_last": ("Last ᾱ", 3),
    "prior_gap": ("Prior gap, nats", 3),
    "w2_optimal": ("Optimal denoiser's W2", 3),
}
_NOTES = (
    "Mean ± standard deviation over seeds. W1, W2 and Chamfer are to the training points. The perfect "
    "sampler draws as many points from the training points themselves, so on a small data set it memorises.",
    "The held-out gap is the mean distance from a held-out point to the nearest sample. Memorisation is "
    "about 0 when samples lie as near held-out points as training points, and 1 when they are copies.",
)
_LEAKED = "As published, every held-out point is also trained on, so the held-out scores show nothing."
_PRINTED = {
    "alignment_peak": "Peak of the authors' alignment",
    "alignment_peak_step": "Step of that peak, as the authors count",
    "displacement": "Mean displacement",
    "velocity_first": "First velocity (one reading for all sets)",
    "velocity_last": "Last velocity (one reading for all sets)",
    "w1_marginal": "Marginal W1",
}


def metrics_table(paths: Iterable[StrPath], tables: Iterable[StrPath]) -> None:
    save_metrics(
        paths, load_measured(tables), pd.read_csv(PROJECT / "resources" / "printed" / "injected.csv")
    )


def save_metrics(paths: Iterable[StrPath], measured: Measured, printed: pd.DataFrame) -> None:
    """`printed` holds the values in the authors' plots, which a run with their choices is set beside."""
    blocks: list[Block] = []
    rows, notes = [], list(_NOTES)
    for dataset, models in measured.items():
        rows += [found.summary.assign(dataset=dataset, config=config) for config, found in models.items()]
        blocks += _blocks(dataset, models)
        metadata = next(iter(models.values())).metadata
        counts = (
            "{train_points:,} training and {held_out_points:,} held-out points, {samples:,} samples per seed."
        )
        notes.append(f"{made_from(metadata)} {counts.format_map(metadata)}{thinning(metadata)}")
        notes += _on_compared(dataset, models)
    if metadata["as_published"]:
        notes.append(_LEAKED)
        if len(cells := _beside_printed(measured, printed)):
            blocks.append(Block("This run beside the authors' plots", cells))
    data = pd.concat(rows).set_index(["dataset", "config"]).reset_index()
    save_table(paths, data, blocks, notes)


def _on_compared(dataset: str, models: Mapping[str, Diagnostics]) -> Iterator[str]:
    for name, found in models.items():
        if (theirs := found.metadata).get("compared"):
            yield f"{name} on {dataset}: {len(found.summary)} run(s) of {theirs['samples']:,} samples."
            if theirs["frame"]:
                yield f"Warning for {name} on {dataset}: its samples {theirs['frame']}. Check their units."


def as_the_authors_plot(found: Diagnostics) -> pd.DataFrame:
    """A row a seed, with the quantities of `printed`. The authors' step 0 is our step 1."""
    steps = found.steps[found.steps["step"] > 0].set_index("step").groupby("seed")
    return found.summary.set_index("seed")[["displacement", "w1_marginal"]].assign(
        alignment_peak=steps["alignment_as_published"].max(),
        alignment_peak_step=steps["alignment_as_published"].idxmax() - 1,
        velocity_first=steps["velocity"].first(),
        velocity_last=steps["velocity"].last(),
    )


def _blocks(dataset: str, models: Mapping[str, Diagnostics]) -> Iterator[Block]:
    summaries = {config: found.summary for config, found in models.items()}
    yardsticks = next(iter(summaries.values())).filter(like="_resampled")
    perfect = {"perfect sampler": yardsticks.rename(columns=lambda name: name.removesuffix("_resampled"))}
    yield Block(f"{dataset}: samples", _cells(summaries | perfect, _QUALITY))
    yield Block(f"{dataset}: trajectories", _cells(summaries, _MOTION))
    yield Block(f"{dataset}: denoiser and schedule", _cells(summaries, _DENOISING))


def _cells(summaries: Mapping[str, pd.DataFrame], columns: Mapping[str, tuple[str, int]]) -> pd.DataFrame:
    return pd.DataFrame(
        {"Configuration": name}
        | {
            title: _spread(rows[key], digits) if key in rows else ""
            for key, (title, digits) in columns.items()
        }
        for name, rows in summaries.items()
        if rows.columns.isin(list(columns)).any()
    )


def _spread(values: pd.Series, digits: int) -> str:
    mean = f"{values.mean():z.{digits}f}"
    return f"{mean} ± {values.std():.{digits}f}" if values.nunique() > 1 else mean


def _beside_printed(measured: Measured, printed: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for dataset, config, quantity, value in printed.itertuples(index=False):
        if (found := measured.get(dataset, {}).get(config)) and from_datasaurus(found):
            here = _spread(as_the_authors_plot(found)[quantity], 1 if quantity.endswith("step") else 3)
            rows.append([dataset, config, _PRINTED[quantity], here, f"{value:g}"])
    headings = ["Data", "Configuration", "Quantity", "This run", "Read from the authors' plots (one seed)"]
    return pd.DataFrame(rows, columns=headings)
