#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# slurm.sh ARCHIVE STORE SHARDS [OPTION FOR SBATCH...]
# Analyses an archive as a Slurm job array, and merges the shards in a job that waits for it.
# The nodes must see the archive, the store's directory and Ringside at the same paths.
# Run it again to resume.
set -eu
[ $# -ge 3 ] || { sed -n '3s/^# /usage: /p' "$0" >&2 && exit 2; }
export ARCHIVE="$1" STORE="$2" SHARDS="$3" RINGSIDE="${RINGSIDE:-ringside}"
shift 3
mkdir -p "$STORE.shards"

# Exit status 4 says that some traces failed. The shard's store is whole, and has their rows.
array=$(sbatch --parsable --job-name ringside --array "1-$SHARDS" \
	--output "$STORE.shards/%a.log" "$@" <<'END'
#!/bin/sh
"$RINGSIDE" batch --jobs "${SLURM_CPUS_PER_TASK:-1}" --timeout 600s \
	--shard "$SLURM_ARRAY_TASK_ID/$SHARDS" \
	-o "$STORE.shards/$SLURM_ARRAY_TASK_ID-of-$SHARDS.sqlite" -- "$ARCHIVE" || [ $? -eq 4 ]
END
)

sbatch --job-name ringside-merge --dependency "afterok:${array%%;*}" --kill-on-invalid-dep yes \
	--output "$STORE.shards/merge.log" "$@" <<'END'
#!/bin/sh
"$RINGSIDE" merge -o "$STORE" -- "$STORE.shards"/*-of-"$SHARDS".sqlite
END
