#!/bin/sh
# Times one command with `run --workload` and with hyperfine, by turns. ROUNDS=1 is a trial run.
. scripts/peers/support/figures.sh

# Several processes, with about as much time in the kernel as outside it. The kernel splits CPU
# time by ticks, so a much shorter command would show the ticks' noise and nothing else.
command='dd if=/dev/zero bs=64k count=1500 status=none | sha512sum && dd if=/dev/urandom of=/dev/null bs=1M count=100 status=none'
printf 'name = peer\nsamples = 2\ncpus = 2\ncommand = %s\n' "$command" >"$WORK/peer.ini"

ours() {
	"$GUESTBENCH" run --workload "$WORK/peer.ini" --dir here="$WORK" --out "$WORK/results" \
		--filter 'work/peer/*/dir=here' --format json >"$WORK/ours.json" 2>/dev/null
	for quantity in wall user system; do
		keep "$WORK/ours.$quantity" "$(metric "$WORK/ours.json" "work/peer/$quantity/dir=here")"
	done
}

# Of two runs, its means are also their medians.
theirs() {
	hyperfine --runs 2 --export-json "$WORK/theirs.json" "$command" >/dev/null 2>&1
	for pair in wall:mean user:user system:system; do
		keep "$WORK/theirs.${pair%:*}" "$(jq ".results[0].${pair#*:}" "$WORK/theirs.json")"
	done
}

progress "Timing a command beside hyperfine"
stop=$(($(date +%s) + 120))
for round in $(seq "${ROUNDS:-45}"); do
	if [ $((round % 2)) = 0 ]; then
		ours
		theirs
	else
		theirs
		ours
	fi
	[ "$(date +%s)" -lt $stop ] || break
done

heading "A command workload beside $(hyperfine --version), $round rounds"
for quantity in wall user system; do
	paired_row "$quantity time" s "$WORK/ours.$quantity" "$WORK/theirs.$quantity" 'within 5%'
done
