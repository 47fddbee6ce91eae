from urllib.parse import unquote

from pointdrift.data.names import choose_category
from pointdrift.data.plan import Points, Shapes, distinct_points, fetched
from pointdrift.records import CATEGORY_FILE

# A job finds its data by the key in its output's path.
SHAPES = {}


def shapes_of(data):
    shapes = Shapes(data, CACHE)
    return SHAPES.setdefault(shapes.key, shapes)


def categories_of(data):
    """The categories of `builtin`, of a source or of a path, with synsets turned to names."""
    return checked(lambda: shapes_of(data).categories)


def category_named(data, text):
    return checked(choose_category, text, categories_of(data), data)


def prepared(data, category, up="auto"):
    """The file that stands for a prepared folder, which `pointdrift.data.prepared.open_prepared` opens."""
    return f"{checked(shapes_of(data).prepared, category_named(data, category), up)}/{CATEGORY_FILE}"


def planar(dataset):
    entry = (dataset,) if isinstance(dataset, str) else (dataset.file, dataset.name)
    return checked(Points.of, *entry)


def dataset_name(dataset):
    return planar(dataset).name


def points_of(dataset):
    """The Parquet file of x and y for an entry of `injected.datasets`."""
    return f"{CACHE}/points/{planar(dataset).key(settings.injected.datasaurus)}.parquet"


def shape_inputs(wildcards):
    return SHAPES[wildcards.data].inputs(unquote(wildcards.category))


def point_inputs(wildcards):
    upstream = POINTS[wildcards.table].file is None and settings.injected.datasaurus == "upstream"
    return {"download": fetched(CACHE, "datasaurus")} if upstream else {}


def own_path(wildcards):
    """Where a user's shapes are; a source has no path."""
    shapes = SHAPES[wildcards.data]
    return None if shapes.named else os.path.abspath(shapes.path)


def own_table(wildcards):
    file = POINTS[wildcards.table].file
    return file and os.path.abspath(file)


for labelled in [settings.diffpcg, *settings.diffpcg.classification.values()]:
    shapes_of(getattr(labelled, "data", labelled))

POINTS = {
    points.key(settings.injected.datasaurus): points
    for points in checked(distinct_points, map(planar, settings.injected.datasets))
}
