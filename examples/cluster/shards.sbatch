#!/bin/bash
#SBATCH --job-name=xrepotest
#SBATCH --array=1-4
#SBATCH --cpus-per-task=2
#SBATCH --time=4:00:00
# Each job of the array judges one shard. The script's arguments go to pytest.
set -eu
# Set SHARDS to run only some of them again, as in `SHARDS=4 sbatch --array=2`.
shard=$SLURM_ARRAY_TASK_ID/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}
out=shards/$SLURM_ARRAY_TASK_ID

# With a threshold of 0, only a task that was not judged fails a shard.
exec pytest -n "$SLURM_CPUS_PER_TASK" -p no:cacheprovider --xrepotest-sandbox=apptainer --xrepotest-shard="$shard" \
    --xrepotest-out="$out" --junitxml="$out/junit.xml" --xrepotest-fail-under=passed_rate=0 "$@"
