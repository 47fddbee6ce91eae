# The paper's model leads where it is listed.
DIAGNOSED = [
    f"{OUT}/diffpcg/{{category}}/{variant}" for variant in sorted(VARIANTS, key=lambda name: name != "cnf")
]
DIAGNOSTICS_3D_OUTPUTS = [
    f"{OUT}/figures/diagnostics_{category}_{kind}{suffix}"
    for category in CATEGORIES
    for kind in ("overview", "formation")
    for suffix in (".png", ".svg", ".pdf")
]


rule diagnostics_measure:
    input:
        trajectories=[f"{folder}/trajectories.parquet" for folder in DIAGNOSED],
        means=[f"{folder}/means.parquet" for folder in DIAGNOSED],
    output:
        [f"{folder}/diagnostics/{name}.parquet" for folder in DIAGNOSED for name in DIAGNOSTICS],
    log:
        log_of("diagnostics_measure/{category}"),
    benchmark:
        benchmark_of("diagnostics_measure/{category}")
    conda:
        ENV
    params:
        code=code("diagnostics_measure"),
    script:
        script_of("diagnostics_measure")


rule diagnostics_overview:
    input:
        rules.diagnostics_measure.output,
        STYLE,
        trajectories=rules.diagnostics_measure.input.trajectories,
    output:
        figure("diagnostics_{category}_overview", "diagnostics_overview"),
    log:
        log_of("diagnostics_overview/{category}"),
    benchmark:
        benchmark_of("diagnostics_overview/{category}")
    conda:
        ENV
    params:
        code=code("diagnostics_overview"),
    script:
        script_of("diagnostics_overview")


rule diagnostics_formation:
    input:
        rules.diagnostics_measure.output,
        STYLE,
        trajectories=rules.diagnostics_measure.input.trajectories,
    output:
        figure("diagnostics_{category}_formation", "diagnostics_formation"),
    log:
        log_of("diagnostics_formation/{category}"),
    benchmark:
        benchmark_of("diagnostics_formation/{category}")
    conda:
        ENV
    params:
        code=code("diagnostics_formation"),
    script:
        script_of("diagnostics_formation")
