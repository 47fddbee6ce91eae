"""The public data sets: where they are, what they hold, and what to do when they cannot be had."""

from dataclasses import dataclass

from pointdrift.data.names import SYNSETS

DATASAURUS = (
    "away", "bullseye", "circle", "dino", "dots", "h_lines", "high_lines",
    "slant_down", "slant_up", "star", "v_lines", "wide_lines", "x_shape",
)  # fmt: skip
_SHAPENET = tuple(sorted(SYNSETS.values()))
_MODELNET10 = (
    "bathtub",
    "bed",
    "chair",
    "desk",
    "dresser",
    "monitor",
    "night_stand",
    "sofa",
    "table",
    "toilet",
)
_MODELNET40 = (
    *_MODELNET10, "airplane", "bench", "bookshelf", "bottle", "bowl", "car", "cone", "cup", "curtain", "door",
    "flower_pot", "glass_box", "guitar", "keyboard", "lamp", "laptop", "mantel", "person", "piano", "plant",
    "radio", "range_hood", "sink", "stairs", "stool", "tent", "tv_stand", "vase", "wardrobe", "xbox",
)  # fmt: skip


@dataclass(frozen=True)
class Source:
    title: str
    address: str
    """The file's address or, if it ends in a slash, that of the folder with a file for each category."""
    file: str
    """Its name in the cache, where `{synset}` stands for a category."""
    checksum: str | None = None
    """`algorithm:digest`. A source without one is a zip file, whose members' CRCs are checked."""
    categories: tuple[str, ...] = ()
    up: str = "y"
    advice: str = ""
    """What to do when `address` fails."""


SOURCES = {
    "datasaurus": Source(
        "Datasaurus",
        "https://raw.githubusercontent.com/jumpingrivers/datasauRus/"
        "0496ac15208e9ee4a58ea81a5de46912f095aa15/inst/extdata/DatasaurusDozen-Long.tsv",
        "DatasaurusDozen-Long.tsv",
        checksum="sha256:c8c4792c3ed15238ba07dad6ab778adc79d72e3e1324ead4d8c1ae52849780f8",
    ),
    "shapenet-pc15k": Source(
        "ShapeNetCore.v2.PC15k",
        "https://drive.google.com/uc?export=download&id=1sw9gdk_igiyyt7MqALyxZhRrtPvAn0sX",
        "ShapeNetCore.v2.PC15k.zip",
        categories=_SHAPENET,
        advice="Google Drive limits downloads of a popular file; a browser that is signed in often succeeds.",
    ),
    "shapenet-core": Source(
        "ShapeNetCore v2",
        "hf://datasets/ShapeNet/ShapeNetCore/",
        "{synset}.zip",
        categories=_SHAPENET,
        advice="To get access, accept the licence at https://huggingface.co/datasets/ShapeNet/ShapeNetCore, "
        "wait for approval, and run `hf auth login` or set HF_TOKEN.",
    ),
    "shapenet-split": Source(
        "ShapeNet's official split",
        "http://shapenet.cs.stanford.edu/shapenet/obj-zip/SHREC16/all.csv",
        "all.csv",
        checksum="sha256:f73c15b7c3eaaa38557768709801cbbd5919d305acc8e408e50cc104ed7136ab",
        advice="Stanford's host is often down. Many projects that use ShapeNetCore include this all.csv, and "
        "any copy will do, since its checksum is tested. Add to your settings: "
        "mirrors: {shapenet-split: /path/to/all.csv}",
    ),
    "modelnet10": Source(
        "ModelNet10",
        "https://3dvision.princeton.edu/projects/2014/3DShapeNets/ModelNet10.zip",
        "ModelNet10.zip",
        checksum="sha256:9d8679435fc07d1d26f13009878db164a7aa8ea5e7ea3c8880e42794b7307d51",
        categories=_MODELNET10,
        up="z",
    ),
    "modelnet40": Source(
        "ModelNet40",
        "http://modelnet.cs.princeton.edu/ModelNet40.zip",
        "ModelNet40.zip",
        checksum="md5:79bcee68fdf02f581938ba15f4cdca51",
        categories=tuple(sorted(_MODELNET40)),
        up="z",
    ),
}
