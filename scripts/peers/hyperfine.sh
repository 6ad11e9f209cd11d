#!/bin/sh
# Times commands of about 5 ms and 1 s with `run --in-place` and with hyperfine, in alternating
# pairs. Real work swings with the host, so each length also runs as a command that ends by the clock.
# ROUNDS=1 is a trial run. LENGTHS=short or long, and KINDS=working or clocked, take some of the four.
. scripts/peers/support/figures.sh
. scripts/peers/support/pairs.sh

# sha256sum spends its time in user mode, and /dev/urandom in the kernel. The kernel splits CPU
# time by timer ticks, so each share needs some thousand ticks to be known within 3%.
# size_script SECONDS: sets $script to a command that takes about so long on this machine.
size_script() {
	bytes=100000
	for step in 1 2 3 4 5; do
		[ $step = 1 ] || bytes=$(jq "$bytes * $1 / .results[0].median | ceil" "$WORK/sized.json")
		head -c "$bytes" /dev/zero >"$WORK/zeros"
		script="head -c $bytes /dev/urandom >/dev/null; sha256sum $WORK/zeros"
		hyperfine --shell=none --runs 3 --export-json "$WORK/sized.json" "sh -c '$script'" >/dev/null 2>&1
	done
}

ours() {
	run_suite --profile quick --in-place --dir here="$WORK" --filter 'work/*' -- sh -c "$script"
	for quantity in wall user system; do
		keep "$(series ours "$name-$quantity")" \
			"$(metric "$WORK/result.json" "work/sh/$quantity/dir=here")"
	done
}

# Without a shell of its own, whose start it would subtract, and for as long as we measure.
theirs() {
	hyperfine --shell=none --warmup "$warmup" --runs "$runs" --export-json "$WORK/theirs.json" \
		"sh -c '$script'" >/dev/null 2>&1
	for field in wall:mean user:user system:system; do
		keep "$(series peer "$name-${field%:*}")" "$(jq ".results[0].${field#*:}" "$WORK/theirs.json")"
	done
}

heading "A command beside $(hyperfine --version)"
for length in ${LENGTHS:-short long}; do
	case $length in
	short) seconds=0.005 warmup=1 runs=70 pairs=60 ;;
	# Many short pairs, since the host's speed changes from one second to the next.
	*) seconds=1 warmup=0 runs=1 pairs=100 ;;
	esac
	for kind in ${KINDS:-working clocked}; do
		name=$length-$kind
		case $kind in
		working) size_script $seconds ;;
		*) script="$(realpath "$BUILD")/benchmarks/clocked $seconds" pairs=40 ;;
		esac
		alternate "${ROUNDS:-$pairs}" ours theirs
		for quantity in wall user system; do
			agreement_row "$name-$quantity" s 'within 3%' "$quantity time, $length, $kind"
		done
	done
done
