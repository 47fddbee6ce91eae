"""Scores that other papers print for ShapeNet, under the protocol that made them."""

from typing import NamedTuple

from pointdrift.errors import InputError

_CATEGORIES = ("airplane", "chair", "car")


class Published(NamedTuple):
    source: str
    references: int
    #: Each model's 1-NNA-CD and 1-NNA-EMD, in %, as printed.
    rows: dict[str, tuple[str, ...]]


#: By protocol: the source, each category's number of references, and each model's figures for each category.
_PRINTED = {
    "pvd": (
        "TIGER (Ren et al., CVPR 2024)",
        (405, 662, 352),
        {
            "PVD": ("73.82 64.81", "56.26 53.32", "54.55 53.83"),
            "LION": ("67.41 61.23", "53.70 52.34", "53.41 51.14"),
            "TIGER": ("71.85 55.82", "54.61 52.71", "54.31 52.24"),
        },
    ),
    "lion-boxed": (
        "Symmetry Matters (arXiv 2512.18953)",
        (404, 637, 346),  # Its printed coverages are multiples of one over these.
        {
            "DPM": ("87.13 88.49", "64.84 72.92", "77.31 69.94"),
            "PVD": ("79.46 71.16", "57.38 55.73", "62.72 52.46"),
            "LION": ("77.60 67.70", "58.87 56.67", "64.02 55.35"),
        },
    ),
}


def published_rows(category: str, protocol: str) -> Published:
    if category.lower() not in _CATEGORIES:
        raise InputError(
            f"There are no published rows for {category!r}. Choose from {', '.join(_CATEGORIES)}."
        )
    if protocol not in _PRINTED:
        raise InputError(
            f"The published rows do not compare with scores under protocol {protocol}. "
            f"Use protocol {' or '.join(_PRINTED)}, or leave them out."
        )
    (source, references, rows), column = _PRINTED[protocol], _CATEGORIES.index(category.lower())
    return Published(source, references[column], {name: tuple(rows[name][column].split()) for name in rows})
