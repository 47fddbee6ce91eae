import os

from pointdrift import job_needs
from pointdrift.files import folder_name
from pointdrift.training.recipes import recipe
from pointdrift.workflow.injected_plan import DIAGNOSTICS

PCG = DIFFPCG.settings
CATEGORY = f"{DIFFPCG.out}/{{category}}"
RUN = f"{CATEGORY}/{{run}}"
MODEL, REFERENCE = f"{RUN}/model.safetensors", f"{CATEGORY}/reference.parquet"
JOINT_MODEL, JOINT_SHAPES = f"{DIFFPCG.joint}/model.safetensors", DIFFPCG.prepared(DIFFPCG.joint_categories)
TRAINED = dict(model="model.safetensors", snapshots="snapshots.safetensors", curves="training.parquet")
#: Shapes in a row of renders.
GALLERY = 4

# What the jobs that use a model have in common.
TORCH = dict(device=settings.device, threads=PCG.threads)
USING = dict(
    mem_mb=lambda wildcards, input, attempt: job_needs.megabytes(PCG.size, input, attempt),
    runtime=lambda wildcards, input, attempt: job_needs.other_minutes(PCG.size, input, attempt),
)
TRAINING = USING | dict(
    runtime=lambda wildcards, attempt: job_needs.training_minutes(
        PCG.size, DIFFPCG.steps_of(wildcards), attempt
    )
)


rule diffpcg:
    input:
        listed_in("diffpcg"),


rule samples:
    input:
        DIFFPCG.files(DIFFPCG.runs(DIFFPCG.variants), "samples.parquet"),


rule meshes:
    input:
        DIFFPCG.files(list(map(folder_name, DIFFPCG.variants)), "meshes"),


add_rule(
    "train_shapes",
    input=needs(data=[DIFFPCG.shapes]),
    output={name: f"{RUN}/{file}" for name, file in TRAINED.items()},
    params=dict(
        source=os.path.normpath(PCG.data),
        recipe=DIFFPCG.recipe,
        variant=DIFFPCG.method,
        base=DIFFPCG.base,
        seed=DIFFPCG.seed,
        size=PCG.size,
        **TORCH,
    ),
    threads=PCG.threads,
    resources=TRAINING,
)
add_rule(
    "train_joint_autoencoder",
    runs="train_shapes",
    input=needs(data=JOINT_SHAPES),
    output={name: f"{DIFFPCG.joint}/{file}" for name, file in TRAINED.items()},
    params=dict(
        source=os.path.normpath(PCG.data),
        recipe=recipe("joint", PCG.size, DIFFPCG.steps),
        variant="joint",
        base="joint",
        seed=0,
        size=PCG.size,
        **TORCH,
    ),
    threads=PCG.threads,
    resources=TRAINING,
)
add_rule(
    "choose_references",
    input=needs(data=DIFFPCG.shapes),
    output=REFERENCE,
    params=dict(scoring=DIFFPCG.scoring),
    local=True,
)
add_rule(
    "sample_shapes",
    input=needs(model=MODEL, reference=REFERENCE),
    output={name: f"{RUN}/{name}.parquet" for name in ("samples", "trajectories", "means")},
    params=dict(trajectory_shapes=PCG.trajectory_shapes, **TORCH),
    threads=PCG.threads,
    resources=USING,
)
add_rule(
    "sample_gallery",
    input=needs(model=MODEL, reference=REFERENCE),
    output=f"{RUN}/{{gallery}}.parquet",
    params=dict(shapes=GALLERY, points=settings.render.points, **TORCH),
    where=dict(gallery="gallery|reconstructions"),
    threads=PCG.threads,
    resources=USING,
)
add_rule(
    "score_shapes",
    input=needs(DIFFPCG.scored, data=DIFFPCG.shapes, reference=REFERENCE),
    output=f"{RUN}/scores-{{protocol}}.parquet",
    params=dict(
        theirs=DIFFPCG.theirs,
        method=DIFFPCG.method,
        seed=DIFFPCG.seed,
        device=lambda wildcards: "cpu" if wildcards.protocol == "exact" else settings.device,
    ),
    where=dict(run=f"{DIFFPCG.run_pattern}|train|compare/[^/]+"),
    threads=lambda wildcards: (
        job_needs.SIZES[PCG.size].scoring_threads if wildcards.protocol == "exact" else PCG.threads
    ),
    resources=USING,
)
add_rule(
    "score_snapshots",
    input=needs(model=MODEL, snapshots=f"{RUN}/snapshots.safetensors", reference=REFERENCE),
    output=f"{RUN}/progress.parquet",
    params=TORCH,
    threads=PCG.threads,
    resources=USING,
)
add_rule(
    "score_reconstructions",
    input=needs(model=MODEL, data=[DIFFPCG.shapes]),
    output=f"{RUN}/errors.parquet",
    params=dict(scoring=DIFFPCG.scoring, **TORCH),
    threads=PCG.threads,
    resources=USING,
)
add_rule(
    "score_joint_reconstructions",
    runs="score_reconstructions",
    input=needs(model=JOINT_MODEL, data=JOINT_SHAPES),
    output=f"{DIFFPCG.joint}/errors.parquet",
    params=dict(scoring=DIFFPCG.scoring, **TORCH),
    threads=PCG.threads,
    resources=USING,
)
add_rule(
    "classify",
    input=needs(model=JOINT_MODEL, data=lambda wildcards: DIFFPCG.classes(wildcards.labelled)),
    output=f"{DIFFPCG.joint}/classification/{{labelled}}.parquet",
    params=dict(name=lambda wildcards: DIFFPCG.labelled[wildcards.labelled][0], **TORCH),
    threads=PCG.threads,
    resources=USING,
)
add_rule(
    "record_activations",
    input=needs(model=f"{CATEGORY}/cnf/model.safetensors", data=DIFFPCG.shapes, reference=REFERENCE),
    output=f"{CATEGORY}/cnf/activations.npz",
    local=True,
)
DIAGNOSED = [f"{CATEGORY}/{folder_name(variant)}" for variant in DIFFPCG.variants]
add_rule(
    "diagnostics_measure",
    input=needs(
        **{name: [f"{run}/{name}.parquet" for run in DIAGNOSED] for name in ("trajectories", "means")}
    ),
    output=[f"{run}/diagnostics/{file}" for run in DIAGNOSED for file in DIAGNOSTICS],
)
add_rule(
    "diagnostics_compare",
    input=needs(reference=REFERENCE),
    output=[f"{RUN}/trajectories.parquet", *(f"{RUN}/diagnostics/{file}" for file in DIAGNOSTICS)],
    params=dict(theirs=DIFFPCG.theirs, method=DIFFPCG.method, shapes=PCG.trajectory_shapes),
    where=dict(run="compare/[^/]+"),
)
add_rule(
    "render",
    input=needs(DIFFPCG.rendered, reference=REFERENCE),
    output=f"{OUT}/renders/{{category}}/{{run}}.png",
    params=dict(theirs=DIFFPCG.theirs, method=DIFFPCG.method, shapes=GALLERY, **settings.render.model_dump()),
    where=dict(run="((compare|reconstructions)/)?[^/]+"),
)
add_rule("mesh", input=needs(samples=f"{RUN}/samples.parquet"), output=directory(f"{RUN}/meshes"))
