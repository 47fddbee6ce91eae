"""What the workflow stored for one 2D data set, and the words that say how it was made."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from pointdrift.data.planar import Planar, load_planar
from pointdrift.files import StrPath, folder_name
from pointdrift.parquet import read_parquet
from pointdrift.trajectories.store import Trajectories, read_trajectories
from pointdrift.trajectories.tables import Diagnostics, load_diagnostics


class Stored:
    """A data set's folder, which holds a folder for each of `configs`. `lead` is the one shown in detail."""

    def __init__(
        self, folder: StrPath, configs: Iterable[str], lead: str, compared: Iterable[str] = ()
    ) -> None:
        self.folder, self.configs, self.lead = Path(folder), list(configs), lead
        self._folders = {name: self.folder / folder_name(name) for name in self.configs}
        self._folders |= {name: self.folder / "compare" / folder_name(name) for name in compared}

    @cached_property
    def data(self) -> Planar:
        return load_planar(self.folder / "data.parquet")

    @cached_property
    def methods(self) -> dict[str, Diagnostics]:
        """Our models and the compared methods. Those with samples alone come last, to keep the colours."""
        found = {name: load_diagnostics(folder) for name, folder in self._folders.items()}
        return dict(sorted(found.items(), key=lambda method: method[1].steps.empty))

    @property
    def models(self) -> dict[str, Diagnostics]:
        return {config: self.methods[config] for config in self.configs}

    @property
    def moving(self) -> dict[str, Diagnostics]:
        """The methods that have trajectories."""
        return {name: found for name, found in self.methods.items() if not found.steps.empty}

    @property
    def name(self) -> str:
        return self.data.metadata["name"]

    def run(self, config: str) -> Trajectories:
        return read_trajectories(self._folders[config] / "trajectories.parquet")

    def table(self, config: str, name: str) -> pd.DataFrame:
        return read_parquet(self._folders[config] / f"{name}.parquet")[0]

    def note(self, *, bands: bool = False) -> str:
        found = self.models[self.lead]
        spread = (
            f" Lines are means over {len(found.summary)} seed(s), and bands their range." if bands else ""
        )
        return made_from(found.metadata) + spread + thinning(found.metadata)


def made_from(metadata: Mapping[str, Any]) -> str:
    if metadata.get("compared"):
        return "{name} ({source}), as {config} sampled it, in normalised units.".format_map(metadata)
    choices = " The authors' own choices, faults included." if metadata["as_published"] else ""
    return "{name} ({source}), {epochs:,} epochs, normalised units.".format_map(metadata) + choices


def thinning(metadata: Mapping[str, Any]) -> str:
    """A sentence if the scores saw only some of the points, and otherwise nothing."""
    if max(metadata["train_points"], metadata["samples"]) <= metadata["most_points"]:
        return ""
    return f" Distances and the optimal denoiser use at most {metadata['most_points']:,} points of each set."
