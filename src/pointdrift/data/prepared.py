"""A prepared category: a folder with `category.json` and one `<split>.npy` stack for each split."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pointdrift.errors import InputError
from pointdrift.files import StrPath, read_versioned, versioned, write_text

FORMAT_VERSION = 1
#: It also stands for the whole folder in the workflow.
CATEGORY_FILE = "category.json"


@dataclass(frozen=True)
class Category:
    """Shapes in the input's own units and frame. Any prefix of a cloud's points is a fair subsample."""

    name: str
    source: str
    """What outputs say they were made from."""
    up: str
    splits: dict[str, np.ndarray]
    """Memory-mapped (shapes, points, 3) stacks: `train`, and `val` or `test` or both.

    They are float32, or float64 where that would lose detail. PC15k's splits differ in points.
    """
    ids: dict[str, list[str]]
    findings: list[str]
    """Sentences on what a reader of the results should know about the data."""

    def reference(self, which: str = "auto") -> str:
        """The name of the split that samples are scored against."""
        held_out = [split for split in ("val", "test") if split in self.splits]
        if which == "auto":
            return held_out[0]
        if which not in held_out:
            raise InputError(
                f"{self.source}: {self.name} has no {which} split. "
                f"Set diffpcg.scoring.reference to {held_out[0]} or auto."
            )
        return which


def open_prepared(path: StrPath) -> Category:
    """`path` is the folder, or its `category.json`."""
    folder = Path(path).parent if Path(path).name == CATEGORY_FILE else Path(path)
    try:
        metadata = read_versioned(folder, (folder / CATEGORY_FILE).read_bytes(), FORMAT_VERSION)[1]
        splits = {split: np.load(folder / f"{split}.npy", mmap_mode="r") for split in metadata["ids"]}
    except InputError:
        raise
    except (OSError, ValueError, EOFError) as error:
        raise InputError(
            f"{folder}: is not a whole prepared category ({error}). Delete it, and it is prepared again."
        ) from error
    return Category(splits=splits, **metadata)


def write_split(
    folder: Path, split: str, clouds: Iterable[np.ndarray], shape: tuple[int, int], dtype: np.dtype
) -> None:
    """Write a stack of `shape` = (shapes, points), holding one cloud in memory at a time."""
    folder.mkdir(exist_ok=True)
    with (folder / f"{split}.npy").open("wb") as file:
        header = {"descr": dtype.str, "fortran_order": False, "shape": (*shape, 3)}
        np.lib.format.write_array_header_1_0(file, header)
        for cloud in clouds:
            file.write(np.ascontiguousarray(cloud, dtype).data)


def write_metadata(
    folder: Path, name: str, source: str, up: str, ids: Mapping[str, list[str]], findings: list[str]
) -> None:
    metadata = {"name": name, "source": source, "up": up, "findings": findings, "ids": ids}
    write_text(folder / CATEGORY_FILE, versioned(FORMAT_VERSION, metadata, indent=1))
