"""Surfaces for generated clouds. Open3D is imported here alone, and only when a mesh is made.

Poisson reconstruction and ball pivoting need normals that point outwards, and a sheet such as a wing or a
chair's back has no outside. Shrink-wrapping needs none.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from pointdrift.errors import InputError
from pointdrift.files import StrPath, atomic
from pointdrift.runtime.progress import progress

#: The cloud's spacing is the median distance to a point's eighth neighbour. Its holes are smaller than that.
_NEIGHBOURS = 8
#: A point is a stray if its own such distance is this many spacings.
_STRAY = 3
#: The share of its offset that the wrap keeps, so that a sheet stays a thin solid.
_SLACK = 0.15
_CELLS_PER_RADIUS = 2.5
_MOST_CELLS = 160


def write_meshes(folder: StrPath, clouds: Sequence[np.ndarray], where: StrPath) -> None:
    """Write `shape_<number>.ply` for each cloud into a new folder. `where` names the clouds' file."""
    open3d, names = _open3d(), mesh_names(len(clouds))
    with atomic(folder) as scratch:
        scratch.mkdir()
        for number, cloud in enumerate(progress(clouds, what="meshing")):
            name = names[number]
            mesh = shrink_wrap(cloud, f"{where}, shape {number}")
            if not open3d.io.write_triangle_mesh(str(scratch / name), mesh):
                raise OSError(f"{folder}: Open3D could not write {name}")


def mesh_names(count: int) -> list[str]:
    return [f"shape_{number:0{len(str(count - 1))}}.ply" for number in range(count)]


def shrink_wrap(cloud: np.ndarray, where: str = "the cloud") -> Any:
    """A closed Open3D mesh about an (N, 3) cloud, in the cloud's units.

    It starts as the boundary of the union of balls about the points, with the spacing as their radius. Each
    vertex v then moves to m + slack × (v − m), where m is the mean of the points nearest to it, and Taubin's
    filter smooths the result.
    """
    open3d, cloud = _open3d(), np.unique(np.asarray(cloud, np.float64), axis=0)
    if len(cloud) <= _NEIGHBOURS:
        raise InputError(
            f"{where}: {len(cloud)} distinct point(s) are too few for a surface. Train the model again."
        )
    reach = KDTree(cloud).query(cloud, [_NEIGHBOURS + 1])[0].ravel()
    spacing = np.median(reach)
    cloud = cloud[reach <= _STRAY * spacing]

    # From here on, lengths are in grid cells.
    cell = max(spacing / _CELLS_PER_RADIUS, np.ptp(cloud, axis=0).max() / _MOST_CELLS)
    origin = cloud.min(axis=0) - (_CELLS_PER_RADIUS + 2) * cell
    points = KDTree((cloud - origin) / cell)
    mesh = _union_of_balls(points)
    vertices = np.asarray(mesh.vertices)
    means = points.data[points.query(vertices, min(6, points.n))[1]].mean(axis=1)
    mesh.vertices = open3d.utility.Vector3dVector(means + _SLACK * (vertices - means))
    mesh = mesh.filter_smooth_taubin(10).compute_vertex_normals()
    return mesh.scale(cell, np.zeros(3)).translate(origin)


def _union_of_balls(points: KDTree) -> Any:
    open3d, far = _open3d(), _CELLS_PER_RADIUS + 2
    grid = np.moveaxis(np.indices(np.ceil(points.maxes + far).astype(int)), 0, -1)
    distance = points.query(grid, distance_upper_bound=far)[0].clip(max=far)
    # Open3D indexes a volume by z, y, x.
    depth = np.ascontiguousarray(_CELLS_PER_RADIUS - distance.T, np.float32)
    return open3d.t.geometry.TriangleMesh.create_isosurfaces(open3d.core.Tensor(depth)).to_legacy()


def _open3d() -> Any:
    try:
        import open3d
    except (ImportError, OSError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "open3d":
            raise InputError(
                "meshes need Open3D, which is not installed. Run: pip install 'open3d>=0.20' "
                "(on Linux for x86-64, 'open3d-cpu>=0.20' is smaller). It is pointdrift's extra 'open3d'."
            ) from error
        raise InputError(
            f"meshes need Open3D, which is installed but cannot load ({error}). Install the libraries "
            "that it needs; on Debian or Ubuntu: apt-get install libgl1 libegl1 libusb-1.0-0 libx11-6"
        ) from error
    return open3d
