"""Where the files of another method are.

They are a job's parameters, not its inputs, as Snakemake takes <word> in an input's path for a variable.
A `Path` among the parameters counts by its content.
"""

from typing import Any

from pointdrift.data.readers.cloudsets import find_cloud_set
from pointdrift.settings import TheirTrajectories


def located(entry: str | TheirTrajectories, name: str) -> dict[str, Any]:
    """An entry of `compare`, with each folder replaced by its file for the data set or category `name`."""
    given = {"samples": entry} if isinstance(entry, str) else entry.model_dump(exclude_none=True)
    folders = given.keys() & {"samples", "trajectories", "means"}
    return given | {key: find_cloud_set(given[key], name) for key in sorted(folders)}
