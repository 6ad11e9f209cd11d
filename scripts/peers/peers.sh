#!/bin/sh
# Agreement with peers that do the same work: perf bench, fio and cyclictest.
# PEER_PAIRS (5) take about 20 s each. The file cases run in /var/tmp.
. scripts/peers/support/figures.sh
. scripts/peers/support/pairs.sh
PEER_PAIRS=${PEER_PAIRS:-5}
FIRST_CPU=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
FIO_FILE=$(mktemp /var/tmp/guestbench-fio.XXXXXX)
trap 'rm -rf "$WORK" "$FIO_FILE"' EXIT

# Each line: the case, its block size in KiB, and fio's options for the same work.
FILE_CASES='read-sequential 64 --rw=read
read-sequential/cache=cold 64 --rw=read --direct=1
read-random 4 --rw=randread
read-random/cache=cold 4 --rw=randread --direct=1
write-sequential 64 --rw=write
write-sequential/cache=cold 64 --rw=write --direct=1
write-random 4 --rw=randwrite
write-random/cache=cold 4 --rw=randwrite --direct=1
fsync 4 --rw=randwrite --fsync=1'

ours() {
	measure_ours sched/pipe/pin=same mem/memset 'sched/timer/*' 'fs/read-*/dir=root' \
		'fs/write-*/dir=root' fs/fsync/dir=root
}

# fio_ns_per_op KIB OPTION...: the whole time, and the kernel's share of it by CPU time. On a new
# file made as ours is, with fio's own extras turned off.
fio_ns_per_op() {
	block=$1
	shift
	dd if=/dev/urandom of="$FIO_FILE" bs=64k count=64 conv=fsync status=none
	fio --name=peer --filename="$FIO_FILE" --size=4m --bs="${block}k" --ioengine=psync \
		--time_based --runtime=500ms --overwrite=1 --invalidate=0 --fadvise_hint=0 \
		--scramble_buffers=0 --norandommap --gtod_reduce=1 --disk_util=0 \
		--output-format=json "$@" </dev/null |
		jq -r '.jobs[0] | (1e9 / (.read.iops + .write.iops)) as $ns |
			"\($ns) \($ns * .sys_cpu / ([.sys_cpu + .usr_cpu, 0.001] | max))"'
}

# in_our_unit KIB NANOSECONDS: the sequential cases are in GiB/s.
in_our_unit() {
	if [ "$1" = 64 ]; then calculate "1e9 / $2 / 16384"; else echo "$2"; fi
}

run_fio() {
	echo "$FILE_CASES" | while read -r name kib options; do
		[ -s "$(series ours "fs/$name/dir=root")" ] || continue
		# shellcheck disable=SC2086 # a list of options
		times=$(fio_ns_per_op "$kib" $options)
		keep "$(series peer "fs/$name/dir=root")" "$(in_our_unit "$kib" "${times% *}")"
		keep "$(series peer "net/$name")" "$(in_our_unit "$kib" "${times#* }")"
	done
}

# At normal priority and with a slack of 1 ns, like ours. It is told to change no setting.
# It must be forked, not run by exec: it goes back to the slack that it was born with.
run_cyclictest() {
	# shellcheck disable=SC2016 # for the inner shell
	if ! sh -c 'echo 1 >/proc/$$/timerslack_ns && "$@"; exit' sh cyclictest --default-system \
		--affinity="$FIRST_CPU" --interval=1000 --loops=600 --nsecs --verbose \
		>"$WORK/cyclictest" 2>&1; then
		progress "cyclictest did not run: $(tail -n 1 "$WORK/cyclictest")"
		return
	fi
	awk -F: '/^ *0: *[0-9]+: *[0-9]+$/ { print $3 + 0 }' "$WORK/cyclictest" | sort -n >"$WORK/late"
	for percentile in 50 99; do
		rank=$((($(wc -l <"$WORK/late") * percentile + 99) / 100))
		keep "$(series peer "sched/timer/percentile=$percentile")" "$(sed -n "${rank}p" "$WORK/late")"
	done
}

# musl fills with rep stosq on x86-64, and so does that function of perf's.
run_perf() {
	keep "$(series peer sched/pipe/pin=same)" \
		"$(perf_ns_per_op taskset -c "$FIRST_CPU" perf bench sched pipe -l 50000)"
	if [ "$(uname -m)" = x86_64 ]; then fill=x86-64-stosq; else fill=default; fi
	keep "$(series peer mem/memset)" "$(perf_bandwidths memset -f $fill -l 5 | cut -d ' ' -f 2)"
}

peer() {
	run_perf
	run_fio
	run_cyclictest
}

unit_of() {
	if [ "$1" = 64 ]; then echo GiB/s; else echo ns; fi
}

alternate "$PEER_PAIRS" ours peer

heading "Beside perf bench, $(fio --version) and cyclictest, medians of $PEER_PAIRS alternating pairs"
agreement_row sched/pipe/pin=same ns 'within 10%'
agreement_row mem/memset GiB/s 'within 10%'
echo "$FILE_CASES" | while read -r name kib _; do
	agreement_row "fs/$name/dir=root" "$(unit_of "$kib")" 'within 10%'
done
agreement_row sched/timer/percentile=50 ns -
agreement_row sched/timer/percentile=99 ns -

heading "The cached cases again, beside fio's time in the kernel alone"
echo "$FILE_CASES" | grep -v -e cold -e fsync | while read -r name kib _; do
	paired_row "\`fs/$name/dir=root\`" "$(unit_of "$kib")" "$(series ours "fs/$name/dir=root")" \
		"$(series peer "net/$name")" 'within 10%'
done
