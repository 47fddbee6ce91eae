# The paper's model leads where it is listed.
DIAGNOSED = [
    f"{OUT}/diffpcg/{{category}}/{variant}" for variant in sorted(VARIANTS, key=lambda name: name != "cnf")
]
DIAGNOSED_RUNS = [f"{folder}/trajectories.parquet" for folder in DIAGNOSED]
DIAGNOSTICS_3D_OUTPUTS = [
    f"{OUT}/figures/diagnostics_{category}_{kind}{suffix}"
    for category in CATEGORIES
    for kind in ("overview", "formation")
    for suffix in (".png", ".svg", ".pdf")
]


rule diagnostics_measure:
    input:
        needs(
            trajectories=DIAGNOSED_RUNS,
            means=[f"{folder}/means.parquet" for folder in DIAGNOSED],
        ),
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
        needs(
            tables=rules.diagnostics_measure.output,
            style=STYLE,
            trajectories=DIAGNOSED_RUNS,
        ),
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
        needs(
            tables=rules.diagnostics_measure.output,
            style=STYLE,
            trajectories=DIAGNOSED_RUNS,
        ),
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
