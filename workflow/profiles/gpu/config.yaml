# One workstation, with one job at a time on each of its GPUs. docs/clusters.md explains it.
__use_yte__: true
__definitions__:
  - from pointdrift.gpus import visible_gpus
  - from pointdrift.job_needs import GPU_RULES

cores: all
keep-going: true
rerun-incomplete: true

resources:
  # Never 0, which would send the jobs to the CPU without a word.
  gpu: ?max(1, len(visible_gpus()))

set-resources:
  ?for rule in GPU_RULES:
    ?rule:
      gpu: 1
  score_shapes:
    gpu: None if wildcards.protocol == 'exact' else 1
