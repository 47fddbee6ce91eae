from pointdrift.data.fetch import fetch
from pointdrift.data.sources import SOURCES
from pointdrift.job import job

with job(snakemake):
    name = snakemake.wildcards.source
    mirrors = snakemake.config.get("mirrors") or {}
    fetch(name, SOURCES[name], snakemake.output[0], mirrors.get(name))
