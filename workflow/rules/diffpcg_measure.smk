rule score_shapes:
    input:
        needs(scored_shapes, data=shapes_in, reference=f"{SHAPES_OUT}/{{category}}/reference.parquet"),
    output:
        f"{SHAPES_OUT}/{{category}}/{{run}}/scores-{{protocol}}.parquet",
    log:
        log_of("score_shapes/{category}/{run}/{protocol}"),
    benchmark:
        benchmark_of("score_shapes/{category}/{run}/{protocol}")
    wildcard_constraints:
        run=r"[a-z]+(/seed\d+)?|compare/[^/]+",
    conda:
        ENV
    threads: scoring_threads
    resources:
        mem_mb=memory,
        runtime=other_time,
    params:
        code=code("score_shapes"),
        theirs=their_clouds,
        method=method_of,
        seed=seed_of,
        device=lambda wildcards: "cpu" if wildcards.protocol == "exact" else settings.device,
    script:
        script_of("score_shapes")


rule score_snapshots:
    input:
        needs(
            model=f"{SHAPES_OUT}/{{category}}/{{run}}/model.safetensors",
            snapshots=f"{SHAPES_OUT}/{{category}}/{{run}}/snapshots.safetensors",
            reference=f"{SHAPES_OUT}/{{category}}/reference.parquet",
        ),
    output:
        f"{SHAPES_OUT}/{{category}}/{{run}}/progress.parquet",
    log:
        log_of("score_snapshots/{category}/{run}"),
    benchmark:
        benchmark_of("score_snapshots/{category}/{run}")
    conda:
        ENV
    threads: PCG.threads
    resources:
        mem_mb=memory,
        runtime=other_time,
    params:
        code=code("score_snapshots"),
        device=settings.device,
        threads=PCG.threads,
    script:
        script_of("score_snapshots")


rule score_reconstructions:
    input:
        needs(
            model=f"{SHAPES_OUT}/{{category}}/{{run}}/model.safetensors",
            data=lambda wildcards: [shapes_in(wildcards)],
        ),
    output:
        f"{SHAPES_OUT}/{{category}}/{{run}}/errors.parquet",
    log:
        log_of("score_reconstructions/{category}/{run}"),
    benchmark:
        benchmark_of("score_reconstructions/{category}/{run}")
    conda:
        ENV
    threads: PCG.threads
    resources:
        mem_mb=memory,
        runtime=other_time,
    params:
        code=code("score_reconstructions"),
        scoring=SCORING,
        device=settings.device,
        threads=PCG.threads,
    script:
        script_of("score_reconstructions")


rule score_joint_reconstructions:
    input:
        needs(model=f"{JOINT}/model.safetensors", data=joint_shapes),
    output:
        f"{JOINT}/errors.parquet",
    log:
        log_of("score_joint_reconstructions"),
    benchmark:
        benchmark_of("score_joint_reconstructions")
    conda:
        ENV
    threads: PCG.threads
    resources:
        mem_mb=memory,
        runtime=other_time,
    params:
        code=code("score_reconstructions"),
        scoring=SCORING,
        device=settings.device,
        threads=PCG.threads,
    script:
        script_of("score_reconstructions")


rule classify:
    input:
        needs(model=f"{JOINT}/model.safetensors", data=labelled_shapes),
    output:
        f"{JOINT}/classification/{{labelled}}.parquet",
    log:
        log_of("classify/{labelled}"),
    benchmark:
        benchmark_of("classify/{labelled}")
    conda:
        ENV
    threads: PCG.threads
    resources:
        mem_mb=memory,
        runtime=other_time,
    params:
        code=code("classify"),
        name=lambda wildcards: LABELLED[wildcards.labelled][0],
        device=settings.device,
        threads=PCG.threads,
    script:
        script_of("classify")


rule dissect:
    input:
        needs(
            model=f"{SHAPES_OUT}/{{category}}/cnf/model.safetensors",
            data=shapes_in,
            reference=f"{SHAPES_OUT}/{{category}}/reference.parquet",
        ),
    output:
        f"{SHAPES_OUT}/{{category}}/cnf/anatomy.npz",
    log:
        log_of("dissect/{category}"),
    benchmark:
        benchmark_of("dissect/{category}")
    conda:
        ENV
    params:
        code=code("dissect"),
    script:
        script_of("dissect")
