#!/bin/sh
# A pilot job: it runs a Gleaner node for as long as the batch scheduler lets it, or there is work.
#
# `gleaner slurm` submits this script. For PBS or another scheduler, save the invite where only you
# can read it, and submit the script with the two variables set:
#
#   (umask 077; gleaner invite > ~/.gleaner-invite)
#   qsub -l select=1:ncpus=16 -l walltime=4:00:00 \
#       -v GLEANER=$HOME/.cargo/bin/gleaner,INVITE_FILE=$HOME/.gleaner-invite pilot.sh
#
# Arguments are options for `gleaner join`. With `--trust KEY`, where KEY is what `gleaner doctor`
# shows on your own machine, the pilot runs the tools that you submit there.
set -eu
[ $# -gt 0 ] || set -- --listen 0.0.0.0:0 --leave-when-idle 5m

GLEANER_HOME=$(mktemp -d "${SLURM_TMPDIR:-${TMPDIR:-/tmp}}/gleaner.XXXXXX")
export GLEANER_HOME
unset GLEANER_STATE GLEANER_INVITE
trap 'rm -rf "$GLEANER_HOME"' EXIT
(umask 077; cat "$INVITE_FILE" > "$GLEANER_HOME/secret")

cores=${SLURM_CPUS_ON_NODE:-${NCPUS:-$(nproc)}}
memory=${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * cores))}
[ "$memory" = 0 ] || set -- --memory "$memory" "$@"
name=$(uname -n | cut -d. -f1 | cut -c1-40)-$(echo "${SLURM_JOB_ID:-${PBS_JOBID:-$$}}" | cut -d. -f1)

"$GLEANER" join --foreground --dedicated --workers "$cores" --name "$name" "$@" &
node=$!
# The scheduler's warning reaches only this shell. The node then hands over its results and ends.
trap 'kill -TERM "$node"' TERM
wait "$node" || wait "$node"
