rule choose_references:
    input:
        needs(data=shapes_in),
    output:
        f"{SHAPES_OUT}/{{category}}/reference.parquet",
    log:
        log_of("choose_references/{category}"),
    benchmark:
        benchmark_of("choose_references/{category}")
    conda:
        ENV
    params:
        code=code("choose_references"),
        scoring=SCORING,
    script:
        script_of("choose_references")


rule sample_shapes:
    input:
        needs(
            model=f"{SHAPES_OUT}/{{category}}/{{run}}/model.safetensors",
            reference=f"{SHAPES_OUT}/{{category}}/reference.parquet",
        ),
    output:
        samples=f"{SHAPES_OUT}/{{category}}/{{run}}/samples.parquet",
        trajectories=f"{SHAPES_OUT}/{{category}}/{{run}}/trajectories.parquet",
        means=f"{SHAPES_OUT}/{{category}}/{{run}}/means.parquet",
    log:
        log_of("sample_shapes/{category}/{run}"),
    benchmark:
        benchmark_of("sample_shapes/{category}/{run}")
    conda:
        ENV
    threads: PCG.threads
    resources:
        mem_mb=memory,
        runtime=other_time,
    params:
        code=code("sample_shapes"),
        trajectory_shapes=PCG.trajectory_shapes,
        device=settings.device,
        threads=PCG.threads,
    script:
        script_of("sample_shapes")


rule sample_gallery:
    input:
        needs(
            model=f"{SHAPES_OUT}/{{category}}/{{run}}/model.safetensors",
            reference=f"{SHAPES_OUT}/{{category}}/reference.parquet",
        ),
    output:
        f"{SHAPES_OUT}/{{category}}/{{run}}/{{gallery}}.parquet",
    log:
        log_of("sample_gallery/{category}/{run}/{gallery}"),
    benchmark:
        benchmark_of("sample_gallery/{category}/{run}/{gallery}")
    wildcard_constraints:
        gallery="gallery|reconstructions",
    conda:
        ENV
    threads: PCG.threads
    resources:
        mem_mb=memory,
        runtime=other_time,
    params:
        code=code("sample_gallery"),
        shapes=GALLERY,
        points=settings.render.points,
        device=settings.device,
        threads=PCG.threads,
    script:
        script_of("sample_gallery")


rule samples:
    input:
        each("samples.parquet", runs(VARIANTS)),
