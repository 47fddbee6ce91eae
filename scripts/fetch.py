from pointdrift.data.sources.catalogue import SOURCES
from pointdrift.data.sources.fetch import fetch
from pointdrift.workflow.job import job

with job(snakemake):
    name = snakemake.wildcards.source
    mirrors = snakemake.config.get("mirrors") or {}
    fetch(name, SOURCES[name], snakemake.output[0], mirrors.get(name))
