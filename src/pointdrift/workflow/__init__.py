"""What the Snakemake rules use: the plan of a run, its figures, and the records that decide reruns."""
