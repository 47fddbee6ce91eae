from pathlib import Path
from urllib.parse import unquote

from pointdrift import job_needs
from pointdrift.data.cloudsets import find_cloud_set

PCG = settings.diffpcg
SHAPES_OUT = f"{OUT}/diffpcg"
JOINT = f"{OUT}/autoencoder"
SCORING = {"size": PCG.size, **PCG.scoring.model_dump(exclude={"protocols"})}
STEPS = None if PCG.steps == "auto" else PCG.steps
#: Shapes in a row of renders.
GALLERY = 4


def chosen(names):
    return list(dict.fromkeys(category_named(PCG.data, name) for name in names))


def default_categories():
    """The paper's three if the data has them all, and otherwise all that it has."""
    present = categories_of(PCG.data)
    papers = ["airplane", "chair", "car"]
    return papers if set(papers) <= {name.lower() for name in present} else present


CATEGORIES = [
    folder_name(name) for name in chosen(default_categories() if PCG.categories == "auto" else PCG.categories)
]
JOINT_CATEGORIES = chosen(
    categories_of(PCG.data) if PCG.autoencoder.categories == "all" else PCG.autoencoder.categories
)
VARIANTS = PCG.variants
#: The paper's own model stands in every comparison.
COMPARED = list(dict.fromkeys(["cnf", *VARIANTS]))
PRIORS = ["gaussian", "cnf"]
#: What reconstructs one category. A small run spares itself a model for that alone.
RECONSTRUCTOR = "cnf" if PCG.size == "small" else "autoencoder"
#: Table 4's sets by folder name, as (name, data, up). The data's own categories serve if none is listed.
LABELLED = {
    folder_name(name): (name, getattr(entry, "data", entry), getattr(entry, "up", "auto"))
    for name, entry in PCG.classification.items()
} or {"categories": (None, PCG.data, PCG.up) for _ in categories_of(PCG.data)[1:]}

for name, data, _ in LABELLED.values():
    if len(categories_of(data)) < 2:
        refuse(f"{data}: diffpcg.classification needs a category for each of at least two classes.")


wildcard_constraints:
    run=r"(cnf|gaussian|pointnet|tuned|autoencoder)(/seed\d+)?",
    protocol="[a-z]+",


def runs(variants):
    """Each variant's folders: its own for the first seed, and one inside it for each of the others."""
    return [f"{variant}/seed{seed}" if seed else variant for variant in variants for seed in range(PCG.seeds)]


def each(file, folders, **wildcards):
    """`file` in each of these folders of each category."""
    return expand(
        f"{SHAPES_OUT}/{{category}}/{{folder}}/{file}", category=CATEGORIES, folder=folders, **wildcards
    )


def others(kind):
    """The folders of other methods, from the setting `compare` or `reconstructions`."""
    return [f"{kind}/{folder_name(name)}" for name in getattr(PCG, kind)]


def method_of(wildcards):
    folders = wildcards.run.split("/")
    return unquote(folders[1]) if is_theirs(wildcards.run) else folders[0]


def is_theirs(run):
    return run.startswith(("compare/", "reconstructions/"))


def seed_of(wildcards):
    return 0 if is_theirs(wildcards.run) else int(wildcards.run.partition("seed")[2] or 0)


def shapes_in(wildcards):
    return prepared(PCG.data, unquote(wildcards.category), PCG.up)


def joint_shapes(wildcards):
    return [prepared(PCG.data, name, PCG.up) for name in JOINT_CATEGORIES]


def labelled_shapes(wildcards):
    _, data, up = LABELLED[wildcards.labelled]
    return [prepared(data, name, up) for name in categories_of(data)]


def all_shapes():
    """The prepared folder of each category that any job reads."""
    own = [prepared(PCG.data, name, PCG.up) for name in [*map(unquote, CATEGORIES), *JOINT_CATEGORIES]]
    classes = [prepared(data, name, up) for _, data, up in LABELLED.values() for name in categories_of(data)]
    return list(dict.fromkeys(own + classes))


def trained_models(wildcards):
    """Under `--touch`, which accepts the models as they are, only those that exist."""
    variants = runs(dict.fromkeys([*VARIANTS, *PRIORS]))
    models = [
        *expand(of_each_config("model.safetensors"), dataset=DATASETS if workflow.touch else LISTED),
        *each("model.safetensors", dict.fromkeys([*variants, RECONSTRUCTOR])),
        f"{JOINT}/model.safetensors",
    ]
    return [model for model in models if os.path.exists(model) or not workflow.touch]


def their_clouds(wildcards):
    return THEIRS.get((wildcards.category, wildcards.run))


def scored_shapes(wildcards):
    if is_theirs(wildcards.run):
        return {}
    folder = f"{SHAPES_OUT}/{wildcards.category}/{wildcards.run}"
    ours = {"samples": f"{folder}/samples.parquet", "curves": f"{folder}/training.parquet"}
    return {} if wildcards.run == "train" else ours


def rendered_shapes(wildcards):
    folder = f"{SHAPES_OUT}/{wildcards.category}"
    if is_theirs(wildcards.run) or wildcards.run == "reference":
        return {}
    if wildcards.run == "reconstructed":
        return {"ours": f"{folder}/{RECONSTRUCTOR}/reconstructions.parquet"}
    return {"ours": f"{folder}/{'cnf' if wildcards.run == 'dense' else wildcards.run}/gallery.parquet"}


def renders(folders):
    return expand(f"{OUT}/renders/{{category}}/{{folder}}.png", category=CATEGORIES, folder=folders)


def scores(folders):
    return each("scores-{protocol}.parquet", folders, protocol=PCG.scoring.protocols)


def stored_inputs(files):
    """With a prepared category's folder in place of the file that stands for it."""
    return [
        file.parent if file.name == CATEGORY_FILE and file.exists() else file for file in map(Path, files)
    ]


def memory(wildcards, input, attempt):
    return job_needs.megabytes(PCG.size, stored_inputs(input), attempt)


def training_time(wildcards, attempt):
    return job_needs.training_minutes(PCG.size, STEPS, attempt)


def other_time(wildcards, input, attempt):
    return job_needs.other_minutes(PCG.size, stored_inputs(input), attempt)


def scoring_threads(wildcards):
    return job_needs.SIZES[PCG.size].scoring_threads if wildcards.protocol == "exact" else PCG.threads


def located(folder, category):
    return {"path": Path(checked(find_cloud_set, folder, unquote(category)))}


#: Other methods' files are parameters, since Snakemake takes <word> in an input's path for a variable.
#: A `Path` among the parameters counts by its content.
THEIRS = {
    (category, run): located(folder, category)
    for kind in ("compare", "reconstructions")
    for run, folder in zip(others(kind), getattr(PCG, kind).values())
    for category in CATEGORIES
}
#: The rows of each figure of renders, and what each table reads.
GALLERIES = {
    "1": ["dense"],
    "6": [*COMPARED, *others("compare"), "reference"],
    "7": PRIORS,
    "9": ["reference", "reconstructed", *others("reconstructions")],
}
TABLES = {
    "1": scores([*runs(COMPARED), *others("compare"), "train"]),
    "2": scores(runs(PRIORS)),
    "3": [*each("errors.parquet", [RECONSTRUCTOR]), f"{JOINT}/errors.parquet"],
    "4": expand(f"{JOINT}/classification/{{labelled}}.parquet", labelled=LABELLED),
}
ANATOMY = f"{SHAPES_OUT}/{'chair' if 'chair' in CATEGORIES else CATEGORIES[0]}/cnf/anatomy.npz"
