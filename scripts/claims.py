from pointdrift.job import job
from pointdrift.report.claims.diffpcg import diffpcg_claims, main_protocol
from pointdrift.report.claims.injected import injected_claims
from pointdrift.report.claims.table import save_claims
from pointdrift.report.diffpcg.labels import distinct, provenance
from pointdrift.report.diffpcg.stored import measured
from pointdrift.report.diffpcg.tables import warnings_of

with job(snakemake):
    inputs, params = snakemake.input, snakemake.params
    scores = measured(inputs.scores)
    of_shapes = diffpcg_claims(scores, measured(inputs.errors), measured(inputs.get("accuracies", [])))
    notes = [
        f"InJecteD. {params.seeds} seed(s), {params.epochs:,} epochs, "
        + ("with the authors' own choices." if params.as_published else "as the text describes it."),
        f"Diff-PCG. {provenance(distinct(scores.source), distinct(scores['size']))} "
        f"Protocol: {main_protocol(scores)}, unless a rule names another. {scores.seed.nunique()} seed(s). "
        "With one seed, a verdict speaks of these trained models alone. Figures marked as printed are the "
        "paper's. It does not say which EMD it used, so those are judged under each published protocol.",
        *warnings_of(scores),
    ]
    save_claims(snakemake.output, [*injected_claims(inputs.injected), *of_shapes], notes)
