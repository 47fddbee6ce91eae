"""`pointdrift.read`."""

import numpy as np

from pointdrift.api.arguments import require_count
from pointdrift.data.readers.cloudsets import read_cloud_set
from pointdrift.files import StrPath


def read(path: StrPath, points: int = 4096) -> list[np.ndarray]:
    """Read point clouds and meshes, in any of the formats of docs/data.md.

    Args:
        path: a cloud, a mesh, a stack of clouds, or a folder or zip file of those. `FILE::KEY` names one
            array of a file that holds several.
        points: how many to draw from the surface of a mesh. A cloud keeps all of its own.

    Returns:
        An (n, 3) or (n, 2) array for each shape, in the file's own units.

    Example:
        >>> [cloud.shape for cloud in pointdrift.read("chairs/")[:2]]
        [(2048, 3), (2048, 3)]
    """
    require_count("points", points, most=1_000_000)
    return read_cloud_set(path, points, scans=True).clouds
