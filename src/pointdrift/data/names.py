"""The names of categories and splits, however people spell them."""

import re
from collections.abc import Iterable

from pointdrift.errors import InputError

#: ShapeNetCore v2's 55 categories, under the names that PointFlow and its successors use.
SYNSETS = {
    "02691156": "airplane", "02747177": "can", "02773838": "bag", "02801938": "basket",
    "02808440": "bathtub", "02818832": "bed", "02828884": "bench", "02843684": "birdhouse",
    "02871439": "bookshelf", "02876657": "bottle", "02880940": "bowl", "02924116": "bus",
    "02933112": "cabinet", "02942699": "camera", "02946921": "tin_can", "02954340": "cap",
    "02958343": "car", "02992529": "cellphone", "03001627": "chair", "03046257": "clock",
    "03085013": "keyboard", "03207941": "dishwasher", "03211117": "monitor", "03261776": "earphone",
    "03325088": "faucet", "03337140": "file", "03467517": "guitar", "03513137": "helmet",
    "03593526": "jar", "03624134": "knife", "03636649": "lamp", "03642806": "laptop",
    "03691459": "speaker", "03710193": "mailbox", "03759954": "microphone", "03761084": "microwave",
    "03790512": "motorcycle", "03797390": "mug", "03928116": "piano", "03938244": "pillow",
    "03948459": "pistol", "03991062": "pot", "04004475": "printer", "04074963": "remote_control",
    "04090263": "rifle", "04099429": "rocket", "04225987": "skateboard", "04256520": "sofa",
    "04330267": "stove", "04379243": "table", "04401088": "telephone", "04460130": "tower",
    "04468005": "train", "04530566": "vessel", "04554684": "washer",
}  # fmt: skip
SYNSET_OF = {name: synset for synset, name in SYNSETS.items()}

SPLITS = ("train", "val", "test")
_SPLIT_SPELLINGS = {
    **{split: split for split in SPLITS},
    "training": "train",
    "valid": "val",
    "validation": "val",
    "testing": "test",
}

BUILTIN_SOURCE = "built-in shapes, not ShapeNet"
BUILTIN_CATEGORIES = ("airplane", "bench", "bus", "car", "chair", "lamp", "sofa", "table")


def split_named(text: str) -> str | None:
    """The split that a folder's or an array's name stands for, if any."""
    return _SPLIT_SPELLINGS.get(text.lower())


def category_name(text: str) -> str:
    """A synset's name; any other text stays. YAML drops a synset's leading zero, so that is optional."""
    return SYNSETS.get(text.zfill(8), text)


def same_category(one: str, other: str) -> bool:
    return category_name(one).casefold() == category_name(other).casefold()


def choose_category(text: str, categories: Iterable[str], where: str) -> str:
    """The entry of `categories` that a name or synset, in any case, stands for."""
    categories = list(categories)
    if text in categories:
        return text
    matches = [category for category in categories if same_category(category, text)]
    if len(matches) != 1:
        raise InputError(
            f"{where}: has no category {text!r}. Choose from {listed(categories, 60)}. "
            "In YAML, put a synset in quotes."
        )
    return matches[0]


def natural(text: str) -> list[str | int]:
    """A sort key that puts `shape2` before `shape10`."""
    return [int(run) if index % 2 else run for index, run in enumerate(re.split(r"([0-9]+)", text))]


def listed(items: Iterable[str], most: int = 5) -> str:
    """`a, b, c and 4 more`, for a message."""
    items = list(items)
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")
