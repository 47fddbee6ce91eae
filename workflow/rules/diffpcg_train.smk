from pointdrift.training.recipes import recipe


rule train_shapes:
    input:
        needs(data=lambda wildcards: [shapes_in(wildcards)]),
    output:
        model=f"{SHAPES_OUT}/{{category}}/{{run}}/model.safetensors",
        snapshots=f"{SHAPES_OUT}/{{category}}/{{run}}/snapshots.safetensors",
        curves=f"{SHAPES_OUT}/{{category}}/{{run}}/training.parquet",
    log:
        log_of("train_shapes/{category}/{run}"),
    benchmark:
        benchmark_of("train_shapes/{category}/{run}")
    conda:
        ENV
    threads: PCG.threads
    resources:
        mem_mb=memory,
        runtime=training_time,
    params:
        code=code("train_shapes"),
        source=os.path.normpath(PCG.data),
        recipe=lambda wildcards: recipe(method_of(wildcards), PCG.size, STEPS),
        variant=method_of,
        seed=seed_of,
        size=PCG.size,
        device=settings.device,
        threads=PCG.threads,
    script:
        script_of("train_shapes")


rule train_joint_autoencoder:
    input:
        needs(data=joint_shapes),
    output:
        model=f"{JOINT}/model.safetensors",
        snapshots=f"{JOINT}/snapshots.safetensors",
        curves=f"{JOINT}/training.parquet",
    log:
        log_of("train_joint_autoencoder"),
    benchmark:
        benchmark_of("train_joint_autoencoder")
    conda:
        ENV
    threads: PCG.threads
    resources:
        mem_mb=memory,
        runtime=training_time,
    params:
        code=code("train_shapes"),
        source=os.path.normpath(PCG.data),
        recipe=recipe("joint", PCG.size, STEPS),
        variant="joint",
        seed=0,
        size=PCG.size,
        device=settings.device,
        threads=PCG.threads,
    script:
        script_of("train_shapes")
