#!/bin/bash
# usage: with-slurm.sh COMMAND...
# Runs COMMAND beside a one-node Slurm in namespaces of its own. Their only network is loopback, a real
# Slurm on this machine is out of sight, and the kernel ends every daemon and job when COMMAND ends.
set -euo pipefail

if [ "${1:-}" != --inside ]; then
    for program in slurmctld slurmd sbatch munged ip unshare; do
        if ! PATH=$PATH:/usr/sbin command -v $program >/dev/null; then
            echo "error: $program is missing; on Debian: apt-get install slurmctld slurmd slurm-client munge iproute2" >&2
            exit 1
        fi
    done
    [ "$(id -u)" = 0 ] || { echo "error: starting a throw-away Slurm needs root" >&2 && exit 1; }
    state=$(mktemp -d)
    trap 'rm -rf "$state"' EXIT
    unshare --net --mount --pid --mount-proc --fork --kill-child bash "$0" --inside "$state" "$@"
    exit
fi
state=$2
shift 2
export PATH=$PATH:/usr/sbin COMPLABEL_TEST_SLURM=1
unset "${!SLURM_@}" "${!SBATCH_@}"

wait_until() {
    for _ in {1..300}; do
        "$@" 2>/dev/null && return
        sleep 0.2
    done
    echo "error: Slurm did not start" >&2
    tail "$state"/*.log >&2
    exit 1
}
node_is_idle() { [ "$(sinfo --noheader --format=%T)" = idle ]; }

ip link set lo up
ip address add 127.0.0.2/8 dev lo # the resolver offers IPv4 only if there is an address besides 127.0.0.1

chmod 755 "$state"
mkdir "$state"/{empty,controller,node}
mount --bind "$state/empty" /etc/slurm # as at sites where only SLURM_CONF leads to the configuration
export SLURM_CONF=$state/slurm.conf
host=$(hostname -s)
cat >"$SLURM_CONF" <<EOF
ClusterName=complabel
SlurmctldHost=$host(127.0.0.1)
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=test Nodes=$host Default=YES

SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmctldPidFile=$state/controller.pid
SlurmdSpoolDir=$state/node
SlurmdPidFile=$state/node.pid
MailProg=/bin/true

# No cgroups, so memory is booked but not enforced.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
EOF

mungekey --create --keyfile="$state/munge.key"
munged --foreground --key-file="$state/munge.key" --socket="$state/munge.socket" \
    --pid-file="$state/munge.pid" --seed-file="$state/munge.seed" &>"$state/munge.log" &
wait_until test -S "$state/munge.socket"
slurmctld -D &>"$state/controller.log" &
slurmd -D &>"$state/node.log" &
wait_until node_is_idle

status=0
"$@" || status=$?
exit $status
