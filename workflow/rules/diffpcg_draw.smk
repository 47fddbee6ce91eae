DIFFPCG_FIGURES = [f"diffpcg_fig{number}" for number in range(1, 10)]
DIFFPCG_TABLES = [f"diffpcg_table{number}" for number in range(1, 5)]
DIFFPCG_OUTPUTS = [file for name in DIFFPCG_FIGURES + DIFFPCG_TABLES for file in files_of(name)]


rule diffpcg:
    input:
        DIFFPCG_OUTPUTS,


for target in DIFFPCG_FIGURES + DIFFPCG_TABLES:

    rule:
        name:
            target
        input:
            files_of(target),


rule render:
    input:
        needs(rendered_shapes, reference=f"{SHAPES_OUT}/{{category}}/reference.parquet"),
    output:
        f"{OUT}/renders/{{category}}/{{run}}.png",
    log:
        log_of("render/{category}/{run}"),
    benchmark:
        benchmark_of("render/{category}/{run}")
    wildcard_constraints:
        run="[a-z]+|(compare|reconstructions)/[^/]+",
    conda:
        ENV
    params:
        code=code("render"),
        theirs=their_clouds,
        method=method_of,
        shapes=GALLERY,
        pixels=settings.render.pixels,
        rays=settings.render.rays,
        points=settings.render.points,
    script:
        script_of("render")


rule diffpcg_gallery:
    input:
        needs(style=STYLE, renders=lambda wildcards: renders(GALLERIES[wildcards.number])),
    output:
        figure("diffpcg_fig{number}"),
    log:
        log_of("diffpcg_gallery/{number}"),
    benchmark:
        benchmark_of("diffpcg_gallery/{number}")
    wildcard_constraints:
        number="[1679]",
    conda:
        ENV
    params:
        code=code("diffpcg_gallery"),
        size=PCG.size,
    script:
        script_of("diffpcg_gallery")


rule diffpcg_diagram:
    input:
        needs(style=STYLE, anatomy=ANATOMY),
    output:
        figure("diffpcg_fig{number}"),
    log:
        log_of("diffpcg_diagram/{number}"),
    benchmark:
        benchmark_of("diffpcg_diagram/{number}")
    wildcard_constraints:
        number="[2345]",
    conda:
        ENV
    params:
        code=code("diffpcg_diagram"),
    script:
        script_of("diffpcg_diagram")


rule diffpcg_curves:
    input:
        needs(style=STYLE, curves=each("progress.parquet", runs(PRIORS))),
    output:
        figure("diffpcg_fig8"),
    log:
        log_of("diffpcg_curves"),
    benchmark:
        benchmark_of("diffpcg_curves")
    conda:
        ENV
    params:
        code=code("diffpcg_curves"),
    script:
        script_of("diffpcg_curves")


rule diffpcg_table:
    input:
        needs(
            printed=f"{PRINTED}/diffpcg_table{{number}}.csv",
            measured=lambda wildcards: TABLES[wildcards.number],
        ),
    output:
        table("diffpcg_table{number}"),
    log:
        log_of("diffpcg_table/{number}"),
    benchmark:
        benchmark_of("diffpcg_table/{number}")
    wildcard_constraints:
        number="[1-4]",
    conda:
        ENV
    params:
        code=code("diffpcg_table"),
        trained_on=lambda wildcards: JOINT_CATEGORIES if wildcards.number == "4" else None,
    script:
        script_of("diffpcg_table")
