"""InJecteD's figures for the 3D models of one category. Each variant has a folder, and the first leads."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pointdrift.files import StrPath
from pointdrift.report.figure import save_figure
from pointdrift.report.trajectories import comparison, formation, telling_steps
from pointdrift.trajectories.store import read_trajectories
from pointdrift.trajectories.tables import Diagnostics, load_diagnostics


def draw_overview(folders: Mapping[str, StrPath], paths: Iterable[StrPath]) -> None:
    models, lead = _diagnostics(folders), next(iter(folders))
    run = read_trajectories(Path(folders[lead], "trajectories.parquet"))
    title = f"{run.notes['category']}: trajectories of {lead}"
    gaps = ", ".join(f"{name} {found.summary['prior_gap'].mean():.3f}" for name, found in models.items())
    note = (
        f"{_made_from(run.notes)} Lines are means over {len(run.positions)} shape(s); bands, their range. "
        f"(j) is against the optimal denoiser of each shape's own final points. Prior gap in nats: {gaps}."
    )
    save_figure(comparison(title, models, lead, run), paths, note)


def draw_formation(folders: Mapping[str, StrPath], paths: Iterable[StrPath]) -> None:
    runs = {name: read_trajectories(Path(folder, "trajectories.parquet")) for name, folder in folders.items()}
    steps = {name: telling_steps(found) for name, found in _diagnostics(folders).items()}
    notes = next(iter(runs.values())).notes
    save_figure(formation(f"{notes['category']}: from noise to shape", runs, steps), paths, _made_from(notes))


def _diagnostics(folders: Mapping[str, StrPath]) -> dict[str, Diagnostics]:
    return {name: load_diagnostics(Path(folder, "diagnostics")) for name, folder in folders.items()}


def _made_from(notes: Mapping[str, Any]) -> str:
    return f"Data: {notes['source']}. Size {notes['size']}, in the data's units."
