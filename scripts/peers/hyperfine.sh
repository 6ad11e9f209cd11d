#!/bin/sh
# Times a command of about 5 ms and one of about 1 s with `run --in-place` and with hyperfine, in
# alternating pairs. ROUNDS=1 is a trial run, and LENGTHS=short or long takes one of the two.
. scripts/peers/support/figures.sh
. scripts/peers/support/pairs.sh

# sha256sum spends its time in user mode, and /dev/urandom in the kernel. The kernel splits CPU
# time by timer ticks, so each share needs some thousand ticks to be known within 3%.
work() {
	echo "head -c $1 /dev/urandom >/dev/null; sha256sum $WORK/zeros"
}

ours() {
	run_suite --profile quick --in-place --dir here="$WORK" --filter 'work/*' -- sh -c "$script"
	for quantity in wall user system; do
		keep "$(series ours "$length-$quantity")" \
			"$(metric "$WORK/result.json" "work/sh/$quantity/dir=here")"
	done
}

# Without a shell of its own, whose start it would subtract, and for as long as we measure.
theirs() {
	hyperfine --shell=none --warmup 1 --runs "$runs" --export-json "$WORK/theirs.json" \
		"sh -c '$script'" >/dev/null 2>&1
	for field in wall:mean user:user system:system; do
		keep "$(series peer "$length-${field%:*}")" "$(jq ".results[0].${field#*:}" "$WORK/theirs.json")"
	done
}

heading "A command beside $(hyperfine --version)"
for length in ${LENGTHS:-short long}; do
	case $length in
	short) bytes=170K runs=70 pairs=60 ;;
	*) bytes=55M runs=2 pairs=20 ;;
	esac
	head -c $bytes /dev/zero >"$WORK/zeros"
	script=$(work $bytes)
	alternate "${ROUNDS:-$pairs}" ours theirs
	for quantity in wall user system; do
		agreement_row "$length-$quantity" s 'within 3%' "$quantity time of the $length command"
	done
done
