#!/bin/sh
# Each format of a comparison, `guestbench show`, and the schema of a result.
. tests/support/test.sh
. tests/support/results.sh

report() {
	expect_status 0 "$GUESTBENCH" compare a b --format "$1"
}

expect_line() {
	grep -qE -e "$1" stdout || fail "no line matches '$1':
$(cat stdout)"
}

expect_100_columns() {
	[ "$(LC_ALL=C.UTF-8 wc -L <stdout)" -le 100 ] || fail "wider than 100 columns:
$(cat stdout)"
}

# add_traces SECONDS-OF-OPENAT-ON-HOST FILE...
add_traces() {
	seconds=$1
	shift
	edit_results "def calls(\$openat): [{name: \"wait4\", seconds: (\$openat * 9)},
		{name: \"openat\", seconds: \$openat}, {name: \"read\", seconds: (1 + \$openat / 4)},
		{name: \"brk\", seconds: 0.5}] | map(. + {count: 70, errors: 0});
		.traces = [{dir: \"root\", calls: calls(1)}, {dir: \"host\", calls: calls($seconds)}] |
		.traces[].workload = \"checkout\"" "$@"
}

test_text_leads_with_the_answer_then_the_environment() {
	make_up a b --scale b syscall/basic 1.5
	edit_results '.environment["kernel.cmdline"] = "ro quiet pti=" + .label' ./*/*.json
	report text
	expect_equal "$(grep '^==' stdout | head -n 4 | cut -c 4-14 | tr '\n' ,)" \
		'b against a,Warnings,What differ,Metrics: b ,'
	expect_line '^== b against a: 1 worse and 0 better, of 19 metrics$'
	expect_line '^syscall/basic +1[12][0-9.]+ +1[78][0-9.]+ +ns/op +\+[45].* worse$'
	expect_line '^kernel.cmdline +\.\.\. pti=a +\.\.\. pti=b$'
	expect_line '^metric +unit +variant +root +host$'
	tr '\n' ' ' <stdout | grep -q 'could have shown is about 2\.[0-9]%'
	expect_no_text stdout 'the same'
}

test_text_fits_100_columns_whatever_the_names() {
	make_up a b c d e --scale b '*' 1e9
	add_traces 5 a/1.json b/1.json
	# shellcheck disable=SC2016 # jq's variable
	edit_results '.label += "長い名前" * 20 | .warnings = ["x" * 300, "\u001b[2J"] |
		.environment["dir.host.options"] = .label * 3 | .plan.command = "word " * 60 |
		.metrics += [range(5) as $i | .metrics[0] | .name = "fs/" + "n" * 120 + "/dir=f\($i)"]' \
		./*/*.json
	for command in 'compare a b c d e' 'show b/1.json' 'show b'; do
		# shellcheck disable=SC2086 # the words of the command
		expect_status 0 "$GUESTBENCH" $command
		expect_100_columns
		expect_no_text stdout "$(printf '\033')"
	done
}

test_every_format_marks_emulation_and_names_no_user() {
	make_up a b
	edit_results '.environment += {emulated: true, "dir.host.path": "/mnt/c/Users/alice/\(.label)"} |
		.warnings = ["/home/alice/x is slow"] | metric("sched/pipe").name = "work/media/wall" |
		metric("mem/memcpy") += {status: "failed", reason: "/home/alice/y: EIO"} |
		.plan.command = "guestbench boot --kernel /home/alice/vmlinuz"' ./*/*.json
	for format in text markdown json benchstat html; do
		report "$format"
		expect_text stdout EMULATED
		expect_no_text stdout alice
		expect_text stdout ork/media/wall
	done
	report csv
	expect_line ',false,true,$'
	report markdown
	expect_line '^    guestbench boot --kernel /home/USER/vmlinuz$'
}

test_csv_holds_no_formula() {
	make_up a b --scale b sched/pipe 0.5
	edit_results '.label = "=SUM(1,\"2\")" | metric("mem/memcpy").name = " @x;+y\nz"' b/*.json
	report csv
	/usr/bin/python3 - <<-'END'
		import csv
		rows = {row["name"]: row for row in csv.DictReader(open("stdout"))}
		assert len(rows) == 20 and all(len(row) == 19 for row in rows.values())
		assert rows["sched/pipe"]["variant"] == "'=SUM(1,\"2\")"
		assert round(float(rows["sched/pipe"]["change_percent"])) == -50
		assert 2 < float(rows["sched/pipe"]["detectable_percent"]) < 3
		assert rows["' @x;'+y z"]["verdict"] == "not-compared"
	END
}

test_benchstat_has_one_line_for_each_boot() {
	make_up a b
	edit_results 'metric("mem/memcpy", "sched/messaging").samples = [1, 2, 9] |
		metric("sched/pipe").name = "sched/a b-4" | .warnings = ["one\nkey: value"] |
		metric("syscall/basic").params.size = .label' ./*/*.json
	report benchstat
	expect_equal "$(grep -c '^BenchmarkMem/memcpy 1 2147.483648 MB/s$' stdout)" 10
	expect_equal "$(grep -c '^BenchmarkSched/messaging 1 2000000000 ns/op$' stdout)" 10
	expect_equal "$(grep -c '^BenchmarkSched/a_b_4 1 [0-9.]* ns/op$' stdout)" 10
	expect_no_text stdout BenchmarkSyscall/basic
	expect_equal "$(grep -v '^Benchmark\|^#\|^$' stdout | tr '\n' ,)" \
		'variant: a,Unit ns/op better=lower,Unit MB/s better=higher,variant: b,'
}

test_names_the_calls_behind_a_difference() {
	make_up a b --noise 0
	add_traces 5 a/1.json
	add_traces 13 b/1.json b/2.json
	expect_valid_result a/1.json
	expect_status 0 "$GUESTBENCH" show a/1.json
	expect_line '^== Where the time of checkout went: host against root$'
	expect_line '^measured system +0.2000 +6.0000 +\+5.8000$'
	expect_line '^traced openat +1.0000 +5.0000 +\+4.0000 +80% +70$'
	expect_line '^traced read .* 20% +70$'
	expect_no_text stdout 'traced wait4'
	expect_no_text stdout 'traced brk'
	report text
	expect_line '^== Where the time of checkout went: b against a, in host$'
	expect_line '^traced openat +5.0000 +13.0000 +\+8.0000 +80% +70$'
	report json
	expect_json stdout '.traces[] | select(.dir == "host").calls[0] ==
		{name: "openat", counts: [70, 70], seconds: [5, 13], share_percent: 80}'
	edit_results 'metric("work/checkout/wall/dir=host").samples = [6]' b/*.json
	report text
	expect_text stdout 'The traced time moved the other way'
	report json
	expect_json stdout '.traces[] | select(.dir == "host").calls == []'
	edit_results '.metrics[].params.size = 2' b/*.json
	report json
	expect_json stdout '.traces == []'
}

test_show_credits_no_call_that_moved_against_the_measured_time() {
	make_up a --noise 0
	add_traces 5 a/1.json
	edit_results 'metric("work/checkout/wall/dir=host").samples = [0.3]' a/1.json
	expect_status 0 "$GUESTBENCH" show a/1.json
	expect_line '^measured wall +0.4000 +0.3000 +-0.1000$'
	expect_text stdout 'The traced time moved the other way'
	expect_no_text stdout 'traced openat'
	edit_results '(.traces[] | select(.dir == "host").calls[] | select(.name == "openat")).seconds = 0 |
		(.traces[] | select(.dir == "root").calls[] | select(.name == "openat")).seconds = 9' a/1.json
	expect_status 0 "$GUESTBENCH" show a/1.json
	expect_line '^traced openat +9.0000 +0.0000 +-9.0000 +100% '
	expect_no_text stdout 'traced read'
}

test_odd_traces_are_passed_over() {
	make_up a b
	edit_results '.plan = 7 | .traces = [1, {calls: 2}, {workload: "checkout", dir: "root",
		calls: [null, {name: "x", seconds: "y"}, {name: "z", seconds: 1e308, count: -1}]}]' ./*/*.json
	for format in text json html; do
		report "$format"
	done
	expect_status 0 "$GUESTBENCH" show a
}

test_show_gives_median_spread_and_what_is_missing() {
	make_up a
	edit_results '.status = "partial" | .environment.emulated = true | .warnings = ["on battery"] |
		metric("syscall/basic", "fs/dd-1k/dir=root").samples = [90, 100, 500, 110, 95] |
		metric("mem/memcpy", "sched/pipe") += {status: "skipped", reason: "ENOSYS"} |
		metric("fs/dd-1k/dir=host") += {status: "failed", reason: "EIO"}' a/1.json
	expect_status 0 "$GUESTBENCH" show a/1.json
	expect_line '^syscall/basic +100.0 +ns/op +15.0% +5 +lower$'
	expect_line '^fs/dd-1k +ns/op +100.0 +15.0% +failed$'
	expect_line '^- sched/pipe, mem/memcpy: ENOSYS$'
	expect_line '^- fs/dd-1k/dir=host: EIO$'
	expect_line '^- on battery$'
	expect_line '^EMULATED'
	expect_line '^PARTIAL'
	expect_status 0 "$GUESTBENCH" show a
	expect_line '^== a: 5 boots from'
	expect_line '^sched/pipe +5[0-9]{3} +ns/op +0\.[0-9]% +4 +lower$'
	expect_status 2 "$GUESTBENCH" show nowhere.json
}

test_a_variant_that_mixes_set_ups_gets_a_warning() {
	make_up a
	edit_results '.environment += {"dir.host.type": "9p", "memory.total_bytes": 4e9} | .plan.id = "x"' a/*.json
	edit_results '.environment["memory.total_bytes"] += 4096' a/1.json
	expect_status 0 "$GUESTBENCH" show a
	expect_no_text stdout mixes
	edit_results '.environment += {"dir.host.type": "virtiofs", "memory.total_bytes": 16e9} | .plan.id = "y"' a/2.json
	expect_status 0 "$GUESTBENCH" show a
	expect_text stdout 'a mixes amounts of memory, file systems, plans'
}

test_real_results_meet_the_schema() {
	printf 'name = list\ncommand = ls /\nsamples = 1\n' >list.ini
	expect_status 0 "$GUESTBENCH" run --profile quick --filter syscall/basic --filter 'work/*' \
		--workload list.ini --trace --out run
	expect_status 0 "$GUESTBENCH" boot --on sandbox --profile quick --filter syscall/basic --out boot
	expect_valid_result run/*.json boot/*/*.json "$DATA/results/minimal.json"
	expect_json run/*.json '.traces | length > 0'
	jq 'del(.metrics[0].samples)' "$DATA/results/minimal.json" >broken.json
	if (expect_valid_result broken.json); then fail 'a metric without samples met the schema'; fi
}

run_tests
