#!/usr/bin/env bash
# A SLURM cluster of one node, with two stand-in GPUs and no accounting.
# Run it as the first process of new namespaces: $1 is the unpacked SLURM, and $2 an empty folder.
set -euo pipefail
[ $$ = 1 ] || { echo "cluster.sh changes mounts and the network: run it under unshare" >&2; exit 1; }
slurm=$1
cd "$2"

hostname node
ip link set lo up
ip address add 127.0.0.2/8 dev lo # Names resolve only if there is an address besides 127.0.0.1.

mkdir -p etc state spool
echo "127.0.0.1 localhost node" >etc/hosts
cat >slurm.conf <<EOF
ClusterName=test
SlurmctldHost=node(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=/run/munge.socket
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldLogFile=$PWD/slurmctld.log
SlurmdLogFile=$PWD/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
GresTypes=gpu
NodeName=node NodeAddr=127.0.0.1 CPUs=3 RealMemory=64000 Gres=gpu:2
PartitionName=unused Nodes=node Default=YES State=INACTIVE
PartitionName=all Nodes=node
PartitionName=gpu-a100 Nodes=node
EOF
echo "Name=gpu File=/run/gpu[0-1]" >gres.conf

export SLURM_CONF=$PWD/slurm.conf # As on many sites, nothing else says where the cluster is.
mount -t overlay overlay -o "lowerdir=$slurm/usr:/usr" /usr
mount -t overlay overlay -o "lowerdir=$PWD/etc:/etc" /etc
mount -t tmpfs tmpfs /run
mknod /run/gpu0 c 1 3
mknod /run/gpu1 c 1 5

mungekey --create --keyfile /run/munge.key
munged --force --key-file /run/munge.key --socket /run/munge.socket --pid-file /run/munge.pid \
  --seed-file /run/munge.seed --log-file "$PWD/munge.log"
slurmctld
slurmd
for _ in $(seq 300); do
  if [ "$(sinfo --noheader --partition all --format %T)" = idle ]; then
    echo ready
    read -r _ || exit 0 # The cluster ends with its standard input, so it never outlives the tests.
  fi
  sleep 0.2
done
exit 1
