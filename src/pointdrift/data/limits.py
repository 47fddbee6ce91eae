"""How little and how much input is accepted. docs/data.md states these figures."""

from pointdrift.errors import InputError

LEAST_PLANAR_POINTS = 10
MOST_PLANAR_POINTS = 5_000_000

LEAST_CLOUD_POINTS = 16
LEAST_TRAINING_SHAPES = 6
LEAST_HELD_OUT_SHAPES = 2
MOST_FILES = 1_000_000
MOST_FILE_BYTES = 2**30
MOST_SHAPES = 500_000
MOST_ARRAY_GIB = 8
#: Coordinates, normals, colours and labels take no more values per point. A longer axis counts points.
MOST_CHANNELS = 12
#: Sizes whose squares and sums stay far inside float64.
LEAST_EXTENT, MOST_EXTENT = 1e-100, 1e100


def require_size(where: object, size: int) -> None:
    """Refuse a file of one shape or table that is too large to read whole."""
    if size > MOST_FILE_BYTES:
        raise InputError(
            f"{where}: holds {size / 2**30:.1f} GiB, and the limit for one shape or table is "
            f"{MOST_FILE_BYTES / 2**30:g} GiB. Subsample or simplify it."
        )
