#!/bin/sh
# usage: status.sh JOB_ID    Prints running, success or failed.
job=${1%%;*} # sbatch may append ";cluster"

if ! state=$(squeue --noheader --states=all --jobs="$job" --format=%T 2>&1); then
    case $state in
    *"Invalid job id"*) state= ;;
    *) echo running && exit ;; # the controller did not answer, which says nothing about the job
    esac
fi
# The queue forgets a job some minutes after its end.
[ -n "$state" ] || state=$(sacct --noheader --allocations --parsable2 --jobs="$job" --format=State 2>/dev/null)

case $state in
*COMPLETED*) echo success ;;
"" | *CANCELLED* | *FAIL* | *TIMEOUT* | *OUT_OF_MEMORY* | *DEADLINE* | *PREEMPTED*) echo failed ;;
*) echo running ;;
esac
