"""InJecteD's figures for the 3D models of one category. Each variant has a folder, and the first leads."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pointdrift.files import StrPath
from pointdrift.report.figure import save_figure
from pointdrift.report.trajectories.figures import comparison, formation, telling_steps
from pointdrift.trajectories.store import read_trajectories
from pointdrift.trajectories.tables import Diagnostics, load_diagnostics


def draw_overview(paths: Iterable[StrPath], folders: Mapping[str, StrPath]) -> None:
    models, lead = _diagnostics(folders), next(iter(folders))
    run = read_trajectories(Path(folders[lead], "trajectories.parquet"))
    title = f"{run.metadata['category']}: trajectories of {lead}"
    ours = {name: found.summary for name, found in models.items() if "prior_gap" in found.summary}
    gaps = ", ".join(f"{name} {summary['prior_gap'].mean():.3f}" for name, summary in ours.items())
    note = (
        f"{_made_from(run.metadata)} Lines are means over {len(run.positions)} shape(s); bands, their range. "
        f"(j) is against the optimal denoiser of each shape's own final points. Prior gap in nats: {gaps}."
    )
    save_figure(comparison(title, models, lead, run), paths, note)


def draw_formation(paths: Iterable[StrPath], folders: Mapping[str, StrPath]) -> None:
    runs = {name: read_trajectories(Path(folder, "trajectories.parquet")) for name, folder in folders.items()}
    steps = {name: telling_steps(found) for name, found in _diagnostics(folders).items()}
    metadata = next(iter(runs.values())).metadata
    save_figure(
        formation(f"{metadata['category']}: from noise to shape", runs, steps), paths, _made_from(metadata)
    )


def _diagnostics(folders: Mapping[str, StrPath]) -> dict[str, Diagnostics]:
    return {name: load_diagnostics(Path(folder, "diagnostics")) for name, folder in folders.items()}


def _made_from(metadata: Mapping[str, Any]) -> str:
    return f"Data: {metadata['source']}. Size {metadata['size']}, in the data's units."
