from pointdrift.workflow.injected_plan import DIAGNOSTICS

POINTS = f"{INJECTED.out}/{{dataset}}/data.parquet"
PLANAR = f"{INJECTED.out}/{{dataset}}/{{config}}"


rule injected:
    input:
        listed_in("injected"),


add_rule(
    "injected_split",
    input=needs(points=lambda wildcards: INJECTED.tables[wildcards.dataset]),
    output=POINTS,
    params=dict(as_published=INJECTED.settings.as_published),
    local=True,
)
add_rule(
    "injected_train",
    input=needs(data=POINTS),
    output=dict(model=f"{PLANAR}/model.safetensors", loss=f"{PLANAR}/loss.parquet"),
    params=dict(
        source=INJECTED.source,
        recipe=INJECTED.recipe,
        epochs=INJECTED.settings.epochs,
        seeds=INJECTED.settings.seeds,
    ),
)
add_rule(
    "injected_sample",
    input=needs(model=f"{PLANAR}/model.safetensors"),
    output={name: f"{PLANAR}/{name}.parquet" for name in ("trajectories", "means", "drift")},
    params=dict(samples=INJECTED.settings.samples),
)
# One job for all configurations. They share their baselines, and the imports cost more than the work.
add_rule(
    "injected_measure",
    input=needs(
        data=POINTS,
        models=INJECTED.files("{dataset}", "model.safetensors"),
        trajectories=INJECTED.files("{dataset}", "trajectories.parquet"),
        means=INJECTED.files("{dataset}", "means.parquet"),
    ),
    output=INJECTED.files("{dataset}", *DIAGNOSTICS, "fields.parquet", "forward.parquet"),
    params=dict(samples=INJECTED.settings.samples),
)
add_rule(
    "injected_compare",
    input=needs(data=POINTS),
    output=[
        f"{INJECTED.out}/{{dataset}}/compare/{{method}}/{file}"
        for file in ["trajectories.parquet", *DIAGNOSTICS]
    ],
    params=dict(theirs=INJECTED.theirs, samples=INJECTED.settings.samples),
    where=dict(method="[^/]+"),
)
