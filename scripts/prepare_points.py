from pathlib import Path

import pandas as pd

from pointdrift.data.sources.datasaurus import packaged_datasaurus
from pointdrift.parquet import write_parquet
from pointdrift.workflow.job import job

with job(snakemake):
    name, file = snakemake.params.name, snakemake.params.file
    if table := file or snakemake.input.get("download"):
        from pointdrift.data.readers.text_points import read_planar

        points = read_planar(table, name)
    else:
        points = packaged_datasaurus(name)
    metadata = {"name": name, "source": Path(file).name if file else "Datasaurus"}
    write_parquet(snakemake.output[0], pd.DataFrame(points, columns=["x", "y"]), metadata)
