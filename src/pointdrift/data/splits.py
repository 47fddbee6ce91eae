"""Splits: the data's own, a published list's, or a seeded one; and shapes that lie on both sides."""

import csv
import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from pointdrift.data.limits import LEAST_HELD_OUT_SHAPES, LEAST_TRAINING_SHAPES
from pointdrift.data.names import SPLITS, category_name, listed, same_category, split_named
from pointdrift.data.readers.containers import Container, decode
from pointdrift.errors import InputError

HELD_OUT_SHARE = 0.2
_MOST_SET_ASIDE = 1000
_SPLIT_LIST = re.compile(r"all\.csv|shuffled_(train|val|test)_file_list\.json|modelnet\d0_(train|test)\.txt")
#: Each shape's split, by its category and name. ShapeNet files one model under several categories.
SplitOf = dict[tuple[str, str], str]


def official_split(table: bytes, where: object) -> SplitOf:
    """From ShapeNet's `all.csv`."""
    text = decode(where, table).strip()
    rows = csv.DictReader(text.splitlines(), delimiter=max(",;\t", key=text.count))
    rows.fieldnames = [name.strip().lower() for name in rows.fieldnames or ()]
    columns = ("synsetid", "modelid", "split")
    if not set(columns) <= set(rows.fieldnames):
        raise InputError(
            f"{where}: its first line lacks the columns synsetId, modelId and split of ShapeNet's all.csv. "
            "Replace it."
        )
    split_of = {}
    for row in rows:
        synset, model, split = ((row[key] or "").strip() for key in columns)
        if named := split_named(split):
            split_of[category_name(synset), model] = named
        elif model:
            raise InputError(
                f"{where}, line {rows.line_num}: {split!r} is not train, val or test. Correct it."
            )
    if not split_of:
        raise InputError(f"{where}: lists no models. Replace it.")
    return split_of


def split_lists(names: Iterable[str]) -> list[str]:
    """The files that say which shape is in which split, as ShapeNet and resampled ModelNet have them."""
    return sorted(name for name in names if _SPLIT_LIST.fullmatch(name.rpartition("/")[2]))


def listed_split(container: Container) -> SplitOf:
    """From the container's `split_lists`."""
    split_of: SplitOf = {}
    for name in split_lists(container.names):
        data, where = container.read(name), container.path / name
        if where.name == "all.csv":
            split_of |= official_split(data, where)
            continue
        try:
            paths = json.loads(data) if name.endswith(".json") else data.decode("utf-8-sig").split()
            for path in paths:
                *folders, shape = path.split("/")
                split_of[category_name(folders[-1]) if folders else "", shape] = where.stem.split("_")[1]
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"{where}: is not a list of shapes. Copy it again.") from error
    return split_of


def splits_within(category: str, split_of: SplitOf) -> dict[str, str]:
    """Each shape's split by its name. The whole list counts if it does not know the category by this name."""
    own = {shape: split for (label, shape), split in split_of.items() if same_category(label, category)}
    return own or {shape: split for (_, shape), split in split_of.items()}


def settle_splits(
    names: Sequence[str], given: Sequence[str | None], digests: Sequence[bytes], where: str
) -> tuple[dict[str, list[int]], list[str]]:
    """The rows of each split, and findings. Shapes with the same points have the same digest."""
    findings = []
    if set(given) in ({None}, {"train"}):
        lacking = "no splits" if given[0] is None else "only a train split"
        given = _set_aside(digests, where)
        findings.append(
            f"The data has {lacking}, so {given.count('val'):,} of its {len(given):,} shapes "
            "were set aside as val, with a fixed seed."
        )
    elif None in given:
        loose = [name for name, split in zip(names, given, strict=True) if split is None]
        raise InputError(f"{where}: {listed(loose)} lie in no split. Move each into train, val or test.")
    rows = {split: [row for row, own in enumerate(given) if own == split] for split in SPLITS}
    # One held-out split that can be scored against is enough: ShapeNet has one cellphone in test.
    held_out = max(SPLITS[1:], key=lambda split: len(rows[split]))
    for split, least in (("train", LEAST_TRAINING_SHAPES), (held_out, LEAST_HELD_OUT_SHAPES)):
        if len(rows[split]) < least:
            raise InputError(
                f"{where}: has too few shapes in {split}: {len(rows[split])}, "
                f"and at least {least} are needed. Add shapes, or put all into one folder to have them split."
            )
    trained = {digests[row]: names[row] for row in rows["train"]}
    for split in SPLITS[1:]:
        if both := [
            f"{names[row]} = {trained[digests[row]]}" for row in rows[split] if digests[row] in trained
        ]:
            findings.append(
                f"{len(both):,} of the {len(rows[split]):,} {split} shapes are also in train, "
                f"which flatters scores against {split}: {listed(both)}."
            )
    return {split: members for split, members in rows.items() if members}, findings


def _set_aside(digests: Sequence[bytes], where: str) -> list[str | None]:
    """Hold out the shapes with the lowest digests: a random choice that names and order cannot sway."""
    copies = defaultdict(list)
    for row, digest in enumerate(digests):
        copies[digest].append(row)
    if len(copies) < (least := LEAST_TRAINING_SHAPES + LEAST_HELD_OUT_SHAPES):
        kind = "shapes" if len(copies) == len(digests) else "different shapes"
        raise InputError(
            f"{where}: has too few {kind}: {len(copies)}, and at least {least} are needed. Add more."
        )
    count = min(max(math.ceil(HELD_OUT_SHARE * len(copies)), LEAST_HELD_OUT_SHAPES), _MOST_SET_ASIDE)
    held_out = {row for digest in sorted(copies)[:count] for row in copies[digest]}
    return ["val" if row in held_out else "train" for row in range(len(digests))]
