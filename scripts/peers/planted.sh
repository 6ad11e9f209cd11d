#!/bin/sh
# Plants real slowdowns around boots of the sandbox, and shows which groups the report flags.
. scripts/peers/support/figures.sh

PLANTS="seccomp neighbour directory"
fast_dir=$(mktemp -d -p /dev/shm)
slow_dir=$(mktemp -d -p /var/tmp)
neighbour=
trap 'rm -rf "$WORK" "$fast_dir" "$slow_dir"; [ -z "$neighbour" ] || kill $neighbour' EXIT

# boot VARIANT DIR [COMMAND TO RUN IT UNDER]...
boot() {
	variant=$1 dir=$2
	shift 2
	"$@" "$GUESTBENCH" boot --on sandbox --profile quick --filter 'control/*' --filter 'syscall/*' \
		--filter 'mem/*-cached' --filter 'scale/*' --filter 'fs/*/dir=mine' \
		--dir "mine=$dir" --label "$variant" --out "$WORK/results" >"$WORK/log" 2>&1 ||
		die "$(cat "$WORK/log")"
}

boot_with() {
	case $1 in
	base) boot base "$fast_dir" ;;
	seccomp) boot seccomp "$fast_dir" "$BUILD/tests/programs/restrain" tax ;;
	directory) boot directory "$slow_dir" ;;
	neighbour)
		sh -c 'while :; do :; done' &
		neighbour=$!
		boot neighbour "$fast_dir"
		kill $neighbour
		neighbour=
		;;
	esac
}

# The groups with a verdict, as "syscall: 7 worse, 0 better of 8".
flagged() {
	"$GUESTBENCH" compare "$WORK/results/base" "$WORK/results/$1" --format json >"$WORK/report"
	jq -r '
		def count(verdict): map(select(.verdict == verdict)) | length;
		.comparisons | group_by(.name | split("/")[0]) | map(select(count("worse") + count("better") > 0) |
			"\(.[0].name | split("/")[0]): \(count("worse")) worse, \(count("better")) better of \(length)") |
		if length == 0 then "none" else join("; ") end' "$WORK/report"
}

# row PLANT TITLE EXPECTATION
row() {
	groups=$(flagged "$1")
	[ -n "$groups" ] || die "no report for $1"
	echo "| $2 | $3 | $groups |"
}

for block in $(seq "${BOOTS:-5}"); do
	progress "Planted slowdowns: block $block"
	# shellcheck disable=SC2086 # a list of words
	for plant in $(shuf -e base $PLANTS); do boot_with "$plant"; done
done

printf '\n### Planted slowdowns\n\n| Plant | Should move | Groups with a verdict |\n|---|---|---|\n'
row seccomp 'A seccomp filter of 2,000 steps' 'whatever makes system calls'
row neighbour 'A busy loop beside the run' 'whatever needs both CPUs'
row directory 'A directory on the disk, not in tmpfs' fs
