from pointdrift.report.page.planning import TEMPLATES, favourite, settings_arguments

REPORT_OUTPUTS = [f"{OUT}/index.html", *expand(f"{OUT}/animations/forming_{{space}}.gif", space=["2d", "3d"])]
ANIMATED = {
    "2d": f"{INJECTED}/{favourite(LISTED, 'dino')}/{favourite([LEAD_CONFIG, *CONFIGS], 'tuned')}",
    "3d": f"{SHAPES_OUT}/{favourite(CATEGORIES, 'chair')}/{favourite(VARIANTS, 'tuned')}",
}


rule page:
    input:
        needs(
            run=RUN_RECORD,
            results=RESULTS,
            points=expand(f"{INJECTED}/{{dataset}}/data.parquet", dataset=LISTED),
            planar=expand(of_each_config("trajectories.parquet", "drift.parquet"), dataset=LISTED),
            shapes=each("trajectories.parquet", VARIANTS),
            templates=TEMPLATES,
        ),
    output:
        f"{OUT}/index.html",
    log:
        log_of("page"),
    benchmark:
        benchmark_of("page")
    localrule: True
    conda:
        ENV
    params:
        code=code("page"),
        datasets={
            folder: {
                kind: figure_name(folder, kind)
                for kind in ("overview", "formation", "process", "drift", "diagnostics")
            }
            for folder in LISTED
        },
        categories=CATEGORIES,
        arguments=settings_arguments(workflow.configfiles, typed_arguments(workflow.config_settings)),
    script:
        script_of("page")


rule animate:
    input:
        needs(trajectories=lambda wildcards: f"{ANIMATED[wildcards.space]}/trajectories.parquet"),
    output:
        f"{OUT}/animations/forming_{{space}}.gif",
    log:
        log_of("animate/{space}"),
    benchmark:
        benchmark_of("animate/{space}")
    wildcard_constraints:
        space="[23]d",
    localrule: True
    conda:
        ENV
    params:
        code=code("animate"),
    script:
        script_of("animate")


rule animations:
    input:
        REPORT_OUTPUTS[1:],


rule mesh:
    input:
        needs(samples=f"{SHAPES_OUT}/{{category}}/{{run}}/samples.parquet"),
    output:
        directory(f"{SHAPES_OUT}/{{category}}/{{run}}/meshes"),
    log:
        log_of("mesh/{category}/{run}"),
    benchmark:
        benchmark_of("mesh/{category}/{run}")
    conda:
        ENV
    params:
        code=code("mesh"),
    script:
        script_of("mesh")


rule meshes:
    input:
        each("meshes", VARIANTS),
