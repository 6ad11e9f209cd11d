#!/bin/sh
# The dev pack's size, and the time of a sandbox boot that runs all its workloads in one directory.
. scripts/peers/support/figures.sh

image=$BUILD/guestbench-dev.tar.gz

progress "Running the dev pack's workloads"
started=$(now)
"$GUESTBENCH" boot --on sandbox --image "$image" --profile "${PROFILE:-full}" \
	--filter 'work/*/dir=root' --out "$WORK/results" --format json >"$WORK/result.json"
seconds=$(calculate "$(now) - $started")

heading "The dev pack, on $(jq -r '.environment["dir.root.type"]' "$WORK/result.json")"
limit_row "Image, gzipped" MiB "$(calculate "$(wc -c <"$image") / 1048576")" 'at most 15'
limit_row "All workloads, set-up included" s "$seconds" 'at most 60'
for workload in git-clone git-checkout git-status cscope c-build; do
	limit_row "$workload" s "$(metric "$WORK/result.json" "work/$workload/wall/dir=root")" -
done
