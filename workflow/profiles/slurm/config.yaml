# A SLURM cluster. docs/clusters.md explains it.
__use_yte__: true
__definitions__:
  - from os import getenv
  - from pointdrift.job_needs import GPU_RULES
  - from pointdrift.workflow.slurm import adapt
  - from snakemake_executor_plugin_slurm import Executor
  - adapt(Executor)

# Edit the second argument of each, or set the variable, or use the options of `pointdrift run`.
__variables__:
  partition: ?getenv("POINTDRIFT_PARTITION", "") # empty: the cluster's default
  gpu_partition: ?getenv("POINTDRIFT_GPU_PARTITION", "gpu") # none: ask for no GPU
  gres: ?getenv("POINTDRIFT_GRES", "gpu:1") # what a GPU job asks for, such as gpu:a100:1
  account: ?getenv("POINTDRIFT_ACCOUNT", "") # empty: your default, or no accounting
  max_minutes: ?int(getenv("POINTDRIFT_MAX_MINUTES", 1440)) # the partitions' time limit

executor: slurm
jobs: 50
cores: 64 # The most threads of one job. Unset, it is the login node's cores.
latency-wait: 60
retries: 5
keep-going: true
rerun-incomplete: true
slurm-requeue: true
slurm-status-command: squeue # It needs no accounting.
slurm-init-seconds-before-status-checks: 30

# Snakemake reads each value below as Python, so names are quoted: a partition may be called `all`.
default-resources:
  slurm_partition: ?repr(partition or None)
  slurm_account: ?repr(account or None)
  mem_mb: 2000 * (1 + attempt)
  runtime: 60 * attempt
  slots: 1

set-resources:
  ?if gpu_partition != "none":
    ?for rule in GPU_RULES:
      ?rule:
        gres: ?repr(gres)
        slurm_partition: ?repr(gpu_partition)
    score_shapes:
      gres: ?f"None if wildcards.protocol == 'exact' else {gres!r}"
      slurm_partition: ?f"{partition or None!r} if wildcards.protocol == 'exact' else {gpu_partition!r}"
  ?for rule in ["prepare_shapes", "injected_train", "injected_sample", "injected_measure"]:
    ?rule:
      slots: 4
      runtime: ?f"min(15 * attempt, {max(1, max_minutes // 16)})"

# Short jobs share a submission: 16 categories to prepare, or all the models of a 2D data set.
groups:
  prepare_shapes: prepare
  injected_train: injected
  injected_sample: injected
  injected_measure: injected
group-components:
  prepare: 16

resources:
  runtime: ?max_minutes
  # Four small jobs run at once on the login node. A group's members run in turn, so each takes all four
  # slots, and Snakemake adds up their time and not their memory.
  slots: 4
set-resource-scopes:
  slots: local
