rule train_shapes:
    input:
        shapes_in,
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
        variant=method_of,
        seed=seed_of,
        size=PCG.size,
        steps=STEPS,
        device=settings.device,
        threads=PCG.threads,
    script:
        script_of("train_shapes")


rule train_joint_autoencoder:
    input:
        joint_shapes,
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
        variant="joint",
        seed=0,
        size=PCG.size,
        steps=STEPS,
        device=settings.device,
        threads=PCG.threads,
    script:
        script_of("train_shapes")
