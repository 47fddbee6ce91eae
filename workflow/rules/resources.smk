# These take seconds, less than the wait in a queue, so they run where Snakemake does.
SMALL_RULES = [
    rules.prepare_points,
    rules.prepare_builtin,
    rules.injected_split,
    rules.injected_overview,
    rules.injected_formation,
    rules.injected_process,
    rules.injected_drift,
    rules.injected_diagnostics,
    rules.injected_metrics,
    rules.choose_references,
    rules.dissect,
    rules.diffpcg_gallery,
    rules.diffpcg_diagram,
    rules.diffpcg_curves,
    rules.diffpcg_table,
    rules.diagnostics_overview,
    rules.diagnostics_formation,
    rules.judge_claims,
]
# The `localrules` directive would miss them in a module that renames its rules.
workflow.localrules(*(small.rule.name for small in SMALL_RULES))
