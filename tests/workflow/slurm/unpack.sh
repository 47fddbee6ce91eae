#!/usr/bin/env bash
# Unpack Debian's SLURM into the folder $1, for POINTDRIFT_TEST_SLURM.
# It is not installed, because every Snakemake run that finds its commands on PATH looks for a cluster.
set -euo pipefail
mkdir -p "$1"
cd "$1"
apt-get download -qq slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge libmunge2 libhwloc15
for package in *.deb; do
  dpkg --extract "$package" .
  rm "$package"
done
# The daemons go by their own names to know what they are. An installation would make these links.
for daemon in slurmctld slurmd slurmstepd; do
  ln -sf "$daemon-wlm" "usr/sbin/$daemon"
done
