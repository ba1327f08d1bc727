#!/bin/sh
# One job of a toymc run, started in the run folder: "slurm.sh shard OFFSET" or "slurm.sh merge".
stopped=
if [ "$1" = shard ]; then
  job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
  {{.Home}}/toymc run "$PWD" --shard "$(($2 + SLURM_ARRAY_TASK_ID))/{{.Of}}" &
else
  job=$SLURM_JOB_ID
  {{.Home}}/toymc submit "$PWD" --after {{.Number}} &
fi
{{template "watch"}}

# Bad input (2) and a result with too many failed fits (3) would only come out the same again.
case $status in 0 | 2 | 3) exit "$status" ;; esac
# Slurm itself requeues only after preemption or a node's failure. USR1 comes before the time limit.
if [ -z "$stopped" ] && [ "${SLURM_RESTART_COUNT:-0}" -lt {{.Retries}} ]; then
  echo "toymc ended with status $status; the job is queued again" >&2
  scontrol requeue "$job"
fi
exit "$status"
