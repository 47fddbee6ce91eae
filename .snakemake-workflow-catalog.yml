usage:
  mandatory-flags:
    desc: Install the pointdrift package beside Snakemake, which imports it to plan the run.
  software-stack-deployment:
    conda: true
  report: true
