from pointdrift.training.injected_recipes import RECIPES


include: "injected_common.smk"


wildcard_constraints:
    config="[^/]+",


rule injected_split:
    input:
        needs(points=lambda wildcards: points_of(DATASETS[wildcards.dataset])),
    output:
        f"{INJECTED}/{{dataset}}/data.parquet",
    log:
        log_of("injected_split/{dataset}"),
    benchmark:
        benchmark_of("injected_split/{dataset}")
    conda:
        ENV
    params:
        code=code("injected_split"),
        as_published=settings.injected.as_published,
    script:
        script_of("injected_split")


rule injected_train:
    input:
        needs(data=rules.injected_split.output),
    output:
        model=f"{INJECTED}/{{dataset}}/{{config}}/model.safetensors",
        loss=f"{INJECTED}/{{dataset}}/{{config}}/loss.parquet",
    log:
        log_of("injected_train/{dataset}/{config}"),
    benchmark:
        benchmark_of("injected_train/{dataset}/{config}")
    conda:
        ENV
    params:
        code=code("injected_train"),
        source=planar_source,
        recipe=lambda wildcards: RECIPES[wildcards.config],
        epochs=settings.injected.epochs,
        seeds=settings.injected.seeds,
    script:
        script_of("injected_train")


rule injected_sample:
    input:
        needs(model=rules.injected_train.output.model),
    output:
        trajectories=f"{INJECTED}/{{dataset}}/{{config}}/trajectories.parquet",
        means=f"{INJECTED}/{{dataset}}/{{config}}/means.parquet",
        drift=f"{INJECTED}/{{dataset}}/{{config}}/drift.parquet",
    log:
        log_of("injected_sample/{dataset}/{config}"),
    benchmark:
        benchmark_of("injected_sample/{dataset}/{config}")
    conda:
        ENV
    params:
        code=code("injected_sample"),
        samples=settings.injected.samples,
    script:
        script_of("injected_sample")


# One job for all configurations: they share their yardsticks, and the imports cost more than the work.
rule injected_measure:
    input:
        needs(
            data=rules.injected_split.output[0],
            models=of_each_config("model.safetensors"),
            trajectories=of_each_config("trajectories.parquet"),
            means=of_each_config("means.parquet"),
        ),
    output:
        of_each_config(*(f"{name}.parquet" for name in [*DIAGNOSTICS, "fields", "forward"])),
    log:
        log_of("injected_measure/{dataset}"),
    benchmark:
        benchmark_of("injected_measure/{dataset}")
    conda:
        ENV
    params:
        code=code("injected_measure"),
        samples=settings.injected.samples,
    script:
        script_of("injected_measure")


include: "injected_figures.smk"
