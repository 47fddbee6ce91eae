import pandas as pd

from pointdrift.job import job
from pointdrift.report.injected.measured import load_measured
from pointdrift.report.injected.metrics import save_metrics

with job(snakemake):
    save_metrics(
        snakemake.output, load_measured(snakemake.input.tables), pd.read_csv(snakemake.input.printed)
    )
