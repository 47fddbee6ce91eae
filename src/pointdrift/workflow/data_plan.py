"""Where a run's data is fetched and prepared to. A job finds its data by the key in its output's path."""

import os
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from pointdrift.data.names import choose_category
from pointdrift.data.plan import Points, Shapes, fetched
from pointdrift.data.prepared import CATEGORY_FILE


def favourite(names: Iterable[str], wanted: str) -> str:
    """`wanted` if it is listed, in any letter case, and otherwise the first name."""
    return min(names, key=lambda name: name.casefold() != wanted)


class DataPlan:
    def __init__(self, cache: str, datasaurus: str) -> None:
        self.cache, self.datasaurus = cache, datasaurus
        self.shapes: dict[str, Shapes] = {}
        self.points: dict[str, Points] = {}

    def shapes_of(self, data: str) -> Shapes:
        shapes = Shapes(data, self.cache)
        return self.shapes.setdefault(shapes.key, shapes)

    def category_named(self, data: str, text: str) -> str:
        return choose_category(text, self.shapes_of(data).categories, data)

    def prepared(self, data: str, category: str, up: str) -> str:
        """The file that stands for a prepared folder, which `open_prepared` opens."""
        return f"{self.shapes_of(data).prepared(self.category_named(data, category), up)}/{CATEGORY_FILE}"

    def table(self, points: Points) -> str:
        """The Parquet file of a 2D data set's x and y."""
        self.points[key := points.key(self.datasaurus)] = points
        return f"{self.cache}/points/{key}.parquet"

    def shape_inputs(self, wildcards: Any) -> dict[str, str]:
        return self.shapes[wildcards.data].inputs(unquote(wildcards.category))

    def point_inputs(self, wildcards: Any) -> dict[str, str]:
        upstream = self.points[wildcards.table].file is None and self.datasaurus == "upstream"
        return {"download": fetched(self.cache, "datasaurus")} if upstream else {}

    def own_path(self, wildcards: Any) -> str | None:
        """Where a user's shapes are. A source has no path."""
        shapes = self.shapes[wildcards.data]
        return None if shapes.named else os.path.abspath(shapes.path)  # noqa: PTH100 (a link keeps its name)

    def own_table(self, wildcards: Any) -> str | None:
        file = self.points[wildcards.table].file
        return os.path.abspath(file) if file else None  # noqa: PTH100
