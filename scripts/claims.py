from pointdrift.job import job
from pointdrift.report.claims.diffpcg import diffpcg_claims
from pointdrift.report.claims.injected import injected_claims
from pointdrift.report.claims.table import save_claims
from pointdrift.report.diffpcg.labels import distinct, provenance, warnings_of
from pointdrift.report.diffpcg.stored import measured

with job(snakemake):
    inputs, params = snakemake.input, snakemake.params
    scores = measured(inputs.scores)
    of_shapes = diffpcg_claims(scores, measured(inputs.errors), measured(inputs.get("accuracies", [])))
    notes = [
        f"InJecteD. {params.seeds} seed(s), {params.epochs:,} epochs, "
        + ("with the authors' own choices." if params.as_published else "as the text describes it."),
        f"Diff-PCG. {provenance(distinct(scores.source), distinct(scores['size']))} "
        f"Protocol: {scores.protocol[0]}. {scores.seed.nunique()} seed(s). With one seed, a verdict speaks "
        "of these trained models alone. Figures marked as printed are the paper's.",
        *warnings_of(scores),
    ]
    save_claims(snakemake.output, [*injected_claims(inputs.injected), *of_shapes], notes)
