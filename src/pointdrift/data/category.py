"""One category of a data set, prepared on the spot and not through the workflow's cache."""

from pathlib import Path

from pointdrift.data.builtin.generate import prepare_builtin
from pointdrift.data.names import choose_category, listed
from pointdrift.data.plan import Shapes
from pointdrift.data.prepare import prepare
from pointdrift.data.prepared import Category, open_prepared
from pointdrift.data.readers.containers import is_tar, repack
from pointdrift.errors import InputError


def prepare_category(data: str, category: str | None, up: str, scratch: Path) -> Category:
    """`data` is a path or `builtin`. The result is mapped from files in `scratch`."""
    shapes, target = Shapes(data, str(scratch)), scratch / "prepared"
    if shapes.named and data != "builtin":
        raise InputError(
            f"{data}: is a public data set, which the workflow downloads. Name it as diffpcg.data for "
            f"`pointdrift run`, or write ./{data} for a folder of that name."
        )
    if category is None and len(shapes.categories) > 1:
        raise InputError(
            f"{data}: has several categories ({listed(shapes.categories, 12)}). Choose one with --category."
        )
    name = choose_category(category or shapes.categories[0], shapes.categories, data)
    if shapes.named:
        prepare_builtin(name, target, shapes.up(up))
        return open_prepared(target)
    if repacked := scratch / "repacked.zip" if is_tar(shapes.path) else None:
        repack(shapes.path, repacked)
    prepare(shapes.path, name, target, up=shapes.up(up), repacked=repacked)
    return open_prepared(target)
