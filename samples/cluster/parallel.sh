#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# parallel.sh ARCHIVE STORE SHARDS [OPTION FOR PARALLEL...]
# Analyses an archive in shards with GNU parallel, and merges them. Run it again to resume.
# For other machines that share the file system, add: --sshloginfile HOSTS --workdir .
set -eu
[ $# -ge 3 ] || { sed -n '3s/^# /usage: /p' "$0" >&2 && exit 2; }
archive=$1 store=$2 shards=$3 ringside=${RINGSIDE:-ringside}
shift 3

# Exit status 4 says that some traces failed. The shard's store is whole, and has their rows.
# shellcheck disable=SC2016
job='"$0" batch --jobs 1 --timeout 600s --shard "$3" -o "$2" -- "$1" || [ $? -eq 4 ]'

mkdir -p "$store.shards"
seq "$shards" | parallel --halt soon,fail=1 --quote "$@" \
	sh -c "$job" "$ringside" "$archive" "$store.shards/{}-of-$shards.sqlite" "{}/$shards"
"$ringside" merge -o "$store" -- "$store.shards"/*-of-"$shards".sqlite
