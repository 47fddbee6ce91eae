"""The stored diagnostics of every 2D data set and configuration, for tables."""

from collections.abc import Iterable
from pathlib import Path

from pointdrift.files import StrPath
from pointdrift.trajectories.tables import Diagnostics, load_diagnostics

#: By data set, and then by configuration.
Measured = dict[str, dict[str, Diagnostics]]


def load_measured(paths: Iterable[StrPath]) -> Measured:
    """`paths` are diagnostics tables; each folder among them is read once."""
    measured: Measured = {}
    for folder in dict.fromkeys(Path(path).parent for path in paths):
        found = load_diagnostics(folder)
        measured.setdefault(found.metadata["name"], {})[found.metadata["config"]] = found
    return measured


def from_datasaurus(found: Diagnostics) -> bool:
    """A user's file may share a name with one of the paper's sets."""
    return found.metadata["source"] == "Datasaurus"
