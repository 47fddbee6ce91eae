rule claims:
    input:
        files_of("claims"),


rule judge_claims:
    input:
        needs(
            printed=expand(f"{PRINTED}/diffpcg_table{{number}}.csv", number=TABLES),
            injected=INJECTED_CLAIM_INPUTS,
            scores=scores(runs(dict.fromkeys([*PRIORS, *VARIANTS]))),
            errors=TABLES["3"],
            accuracies=TABLES["4"],
        ),
    output:
        table("claims"),
    log:
        log_of("judge_claims"),
    benchmark:
        benchmark_of("judge_claims")
    conda:
        ENV
    params:
        code=code("claims"),
        seeds=settings.injected.seeds,
        epochs=settings.injected.epochs,
        as_published=settings.injected.as_published,
    script:
        script_of("claims")
