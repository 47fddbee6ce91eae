rule injected:
    input:
        INJECTED_OUTPUTS,


for number in PAPER_FIGURES:

    rule:
        name:
            f"injected_{number}"
        input:
            multiext(f"{OUT}/figures/injected_{number}", ".png", ".svg", ".pdf"),


rule injected_overview:
    input:
        needs(tables=drawn_from(["trajectories"], DIAGNOSTICS), style=STYLE),
    output:
        figure("injected_{figure}", "injected_overview"),
    log:
        log_of("injected_overview/{figure}"),
    benchmark:
        benchmark_of("injected_overview/{figure}")
    wildcard_constraints:
        figure="fig[123]|[^/]+_overview",
    conda:
        ENV
    params:
        code=code("injected_overview"),
        stored=stored,
    script:
        script_of("injected_overview")


rule injected_formation:
    input:
        needs(tables=drawn_from(["trajectories"]), style=STYLE),
    output:
        figure("injected_{figure}", "injected_formation"),
    log:
        log_of("injected_formation/{figure}"),
    benchmark:
        benchmark_of("injected_formation/{figure}")
    wildcard_constraints:
        figure="fig4|[^/]+_formation",
    conda:
        ENV
    params:
        code=code("injected_formation"),
        stored=stored,
    script:
        script_of("injected_formation")


rule injected_process:
    input:
        needs(tables=drawn_from(["forward"], DIAGNOSTICS), style=STYLE),
    output:
        figure("injected_{figure}", "injected_process"),
    log:
        log_of("injected_process/{figure}"),
    benchmark:
        benchmark_of("injected_process/{figure}")
    wildcard_constraints:
        figure="[^/]+_process",
    conda:
        ENV
    params:
        code=code("injected_process"),
        stored=stored,
    script:
        script_of("injected_process")


rule injected_drift:
    input:
        needs(tables=drawn_from(["fields"], DIAGNOSTICS), style=STYLE),
    output:
        figure("injected_{figure}", "injected_drift"),
    log:
        log_of("injected_drift/{figure}"),
    benchmark:
        benchmark_of("injected_drift/{figure}")
    wildcard_constraints:
        figure="[^/]+_drift",
    conda:
        ENV
    params:
        code=code("injected_drift"),
        stored=stored,
    script:
        script_of("injected_drift")


rule injected_diagnostics:
    input:
        needs(tables=drawn_from(of_each=["trajectories", "loss", *DIAGNOSTICS]), style=STYLE),
    output:
        figure("injected_{figure}", "injected_diagnostics"),
    log:
        log_of("injected_diagnostics/{figure}"),
    benchmark:
        benchmark_of("injected_diagnostics/{figure}")
    wildcard_constraints:
        figure="[^/]+_diagnostics",
    conda:
        ENV
    params:
        code=code("injected_diagnostics"),
        stored=stored,
    script:
        script_of("injected_diagnostics")


rule injected_metrics:
    input:
        needs(tables=INJECTED_CLAIM_INPUTS, printed=f"{PRINTED}/injected.csv"),
    output:
        table("injected_metrics"),
    log:
        log_of("injected_metrics"),
    benchmark:
        benchmark_of("injected_metrics")
    conda:
        ENV
    params:
        code=code("injected_metrics"),
    script:
        script_of("injected_metrics")
