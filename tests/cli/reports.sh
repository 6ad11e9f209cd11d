#!/bin/sh
# Each format of a comparison, `guestbench show`, and the schema of a result.
. tests/support/test.sh
. tests/support/results.sh

# report FORMAT [OPTION]...
report() {
	format=$1
	shift
	expect_status 0 "$GUESTBENCH" compare a b --format "$format" "$@"
}

expect_line() {
	grep -qE -e "$1" stdout || fail "no line matches '$1':
$(cat stdout)"
}

# The text, wherever its lines were folded.
expect_sentence() {
	tr '\n' ' ' <stdout | tr -s ' ' | grep -qF -e "$1" || fail "no sentence holds '$1':
$(cat stdout)"
}

expect_columns() {
	[ "$(LC_ALL=C.UTF-8 wc -L <stdout)" -le "$1" ] || fail "wider than $1 columns:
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

test_text_leads_with_findings_and_ends_with_the_answer() {
	make_up a b --noise 0.01 --scale b syscall/basic 0.61 --scale b mem/memcpy 0.4166 \
		--scale b sched/messaging 1.052
	edit_results 'metric("syscall/basic").title = "Asking for the parent"' ./*/*.json
	report text
	expect_equal "$(head -n 5 stdout)" 'b against a: 2 worse and 1 better, of 19 metrics

Memory        Copying 1 GiB is 2.4 times slower
System calls  Asking for the parent is 39% faster
Scheduler     Messaging among 800 processes is 5.2% slower'
	expect_line '^Kernel +6.1-a +6.1-b$'
	expect_line '^syscall/basic +120.0 ns +73.[12]. ns +39% faster +39-39%$'
	expect_line '^sched/messaging +310.0 ms +326.. ms +5.2% slower '
	expect_line '^mem/memcpy +11.00 GiB/s +4.58. GiB/s +2.4x slower +2.4-2.4x$'
	expect_line '^The rest: 16 equivalent, within 2%.$'
	expect_no_text stdout sched/pipe
	expect_equal "$(tail -n 3 stdout)" 'b against a: 2 worse and 1 better, of 19 metrics
  Copying 1 GiB is 2.4 times slower
Next: guestbench compare --all a b --format text'
	report text --all
	expect_line '^sched/pipe +5.200 µs +5.200 µs +0.0% '
}

test_many_findings_keep_the_one_that_is_worse() {
	make_up a b --metrics 40 --scale b '*' 0.5 --scale b mem/memcpy 4 --scale b sched/pipe 2.1
	report text
	expect_line ' A pipe round trip is [45].[0-9]% slower$'
	expect_line '^ +31 more in the table$'
}

test_noise_is_never_called_no_change() {
	make_up a b
	edit_results 'metric("sched/pipe").samples |= map(. / 3.7)' b/[123].json
	report text
	expect_line '^b against a: too noisy to tell in 1 of 19 metrics$'
	expect_sentence 'boot with --until-sure'
	make_up a b --noise 300
	for format in text markdown html; do
		report "$format" --all
		expect_no_text stdout 'no change'
		if sed 's/<[^>]*>//g' stdout | grep -E '[0-9]{4}%'; then fail 'an absurd percentage'; fi
	done
}

test_two_spellings_of_a_setting_are_no_difference() {
	make_up a b
	edit_results '.environment += {"kernel.release": "6", "memory.total_bytes": 4294967296,
		"kernel.cmdline": "ro no-kvmapf", "dir.host.options": "rw,mmap,size=1000k",
		"mitigation.x": "Mitigation: a, b", "dir.d.path": "/one"}' ./*/*.json
	edit_results '.environment += {"memory.total_bytes": 4294963200, "mitigation.x": "Mitigation: a; b",
		"kernel.cmdline": "no_kvmapf  ro", "dir.host.options": "cache=0x5,rw,size=996k"}' b/*.json
	report text
	expect_text stdout 'Nothing that the results record differed'
	edit_results '.environment += {"memory.total_bytes": 484442112, "dir.d.path": "/two",
		"dir.host.options": "rw,dirsync,cache=5"}' b/*.json
	report text
	expect_line '^Memory +4.00 GiB +462 MiB$'
	expect_line '^Path, d +/one +/two$'
	expect_line "^Mount options, host's share +- +dirsync$"
}

test_three_variants_share_one_table_and_a_sweep_names_the_best() {
	make_up a b c --boots 6 --scale b 'work/*/wall/*' 0.6 --scale c 'work/*/wall/*' 0.8
	edit_results '.environment.sweep = "wsl2.processors=\({a: 2, b: 4, c: 8}[.label])"' ./*/*.json
	expect_status 0 "$GUESTBENCH" compare a b c
	expect_equal "$(grep -c '^metric ' stdout)" 1
	expect_line '^work/checkout/wall/dir=root .* 40% faster .* 20% faster$'
	expect_sentence 'The best value of wsl2.processors is 4: write processors=4 under [wsl2]'
	expect_status 0 "$GUESTBENCH" compare a b c --filter 'fs/*'
	expect_sentence 'No value of wsl2.processors clearly differed from 2.'
	expect_status 0 "$GUESTBENCH" compare b a c
	expect_sentence 'The best value of wsl2.processors is 4:'
	edit_results 'metric("work/checkout/wall/dir=host", "work/checkout/wall/dir=root").samples[] *= 0.7501' c/*.json
	expect_status 0 "$GUESTBENCH" compare a b c
	expect_sentence 'though not clearly better than'
	rm c/[1234].json
	expect_status 0 "$GUESTBENCH" compare a b c
	expect_sentence 'none is named the best'
}

test_a_long_series_tells_only_the_steps_that_changed() {
	make_up 1 2 3 4 5 6 --boots 6 --scale 5 sched/pipe 1.3 --scale 6 sched/pipe 1.3
	expect_status 0 "$GUESTBENCH" compare 1 2 3 4 5 6 --base previous
	expect_sentence '5 comparisons: 1 with worse or failed metrics, 0 with better ones, 0 not judged'
	expect_equal "$(grep against stdout)" '5 against 4: 1 worse and 0 better, of 19 metrics'
	expect_line '^sched/pipe +5.[0-9]+ µs( +[-+0-9.]+%){3} +(29|30)% slower +[-+0-9.]+%$'
}

test_text_fits_the_window_and_its_command_can_be_pasted() {
	make_up a b c d e f g --boots 2 --scale b '*' 1e9
	add_traces 5 a/1.json b/1.json
	command=$(printf %s "printf '[%s]' $(seq -s ' --word ' 12) 'it'\\''s $(seq -s ' ' 40)' $(seq -s / 50)")
	export command
	# shellcheck disable=SC2016 # jq's variables
	edit_results '.label += "長い名前" * 20 | .warnings = ["x" * 300, "\u001b[2J"] |
		.environment["dir.host.options"] = .label * 3 | .plan.command = $ENV.command |
		.metrics += [range(5) as $i | .metrics[0] | .name = "fs/" + "n" * 120 + "/dir=f\($i)"]' \
		./*/*.json
	for words in 'show b/1.json' 'show b' 'compare a b c d e f g' 'compare a b'; do
		# shellcheck disable=SC2086 # the words of the command
		expect_status 0 "$GUESTBENCH" $words --all
		expect_columns 80
		expect_no_text stdout "$(printf '\033')"
	done
	expect_equal "$(sed -n '/^  printf/,/^$/p' stdout | sh)" "$(sh -c "$command")"
	expect_status 0 env COLUMNS=160 "$GUESTBENCH" compare a b
	expect_columns 160
	expect_line '^.{101}'
}

test_every_format_marks_emulation_and_names_no_user() {
	make_up a b
	edit_results '.environment += {emulated: true, "dir.host.path": "/mnt/c/Users/alice/\(.label)"} |
		.warnings = ["/home/alice/x is slow"] | metric("sched/pipe").name = "work/media/wall" |
		metric("mem/memcpy") += {status: "failed", reason: "/home/alice/y: EIO"} |
		.plan.command = "guestbench boot --kernel /home/alice/vmlinuz"' ./*/*.json
	for format in text markdown json benchstat html; do
		report "$format" --all
		expect_text stdout EMULATED
		expect_no_text stdout alice
		expect_text stdout ork/media/wall
	done
	report csv
	expect_line ',false,true,$'
	report markdown
	expect_line '^    guestbench boot --kernel /home/USER/vmlinuz$'
	edit_results '.environment += {"host.accelerator": "count", userland: "distribution Ubuntu"}' ./*/*.json
	report text
	expect_line '^A count sees no cache miss'
	expect_sentence 'not the fixed one but the distribution Ubuntu'
	expect_no_text stdout EMULATED
}

test_out_takes_its_format_from_the_name_and_replaces_no_result() {
	make_up a b
	expect_status 0 "$GUESTBENCH" compare a b --out report.html
	expect_equal "$(cat stdout)$(head -n 1 report.html)" '<!DOCTYPE html>'
	expect_status 0 "$GUESTBENCH" show a --out report.md --format csv
	expect_equal "$(wc -l <report.md)" 20
	expect_status 2 "$GUESTBENCH" compare a b --out a/1.json
	expect_text stderr 'a/1.json: is a result'
	expect_valid_result a/1.json
	expect_status 2 "$GUESTBENCH" show a --out nowhere/report.html
	expect_text stderr nowhere
}

test_the_perf_profile_gives_perfs_units_and_times_in_one_row() {
	make_up a b --noise 0 --scale b 'work/*/system/*' 0.84
	edit_results '.profile = "perf"' ./*/*.json
	report text
	expect_line '^  syscall basic, usecs/op +0.1200 +0.1200$'
	expect_equal "$(grep -c '^metric ' stdout)" 1
	expect_line '^  sched messaging, sec +0.3100 +0.3100$'
	expect_line '^  mem memcpy, GB/sec +11.00 +11.00$'
	expect_line '^workload +real +user +system +wait$'
	expect_line '^  a +400 ms +100 ms +200 ms +100 ms$'
}

test_each_row_names_its_method() {
	make_up a b --slices 300 --scale b syscall/basic 1.1 --scale b sched/pipe 1.1 \
		--scale b mean:syscall/open-close 1.3
	report text
	expect_line '^syscall/basic .* slower† '
	expect_line '^sched/pipe .* slower '
	expect_line '^syscall/open-close .* slower§ '
	expect_sentence 'slower on average, through rare stalls'
	expect_sentence '† Compared in the same state of the core, at one clock.'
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

test_says_how_many_times_as_long_and_which_call() {
	make_up a --noise 0
	edit_results '.environment += {platform: "wsl2", "dir.root.type": "ext4", "dir.host.type": "9p",
		"work.checkout.command": "git status"} |
		metric("work/checkout/wall/dir=host").samples = [2.8, 2.85, 2.88, 2.9, 3]' a/1.json
	add_traces 5 a/1.json
	expect_valid_result a/1.json
	expect_status 0 "$GUESTBENCH" show a/1.json
	expect_sentence 'git status takes 7.2 times as long on the Windows drive (9p) as on the Linux disk (ext4); 80% of that is openat.'
	expect_line '^work/checkout/wall .* 2.88 s +7.2x \(7.0-7.5\)$'
	expect_no_text stdout wait4
	expect_no_text stdout brk
	expect_status 0 "$GUESTBENCH" show a/1.json --format json --filter 'work/*/wall/dir=host'
	expect_json stdout '.variants[0].metrics | length == 1 and (.[0].ratio_to_root * 10 | round) == 72'
	# The traced calls account for 5 s of a gap of 20 s.
	edit_results 'metric("work/checkout/wall/dir=host").samples = [20.4, 20.4, 20.4, 20.4]' a/1.json
	expect_status 0 "$GUESTBENCH" show a/1.json
	expect_sentence '20% of that is openat'
	edit_results 'metric("work/checkout/wall/dir=host").samples = [0.3, 0.3, 0.3, 0.3]' a/1.json
	expect_status 0 "$GUESTBENCH" show a/1.json
	expect_sentence 'takes 0.75 times as long on the Windows drive (9p) as on the Linux disk (ext4).'
	expect_no_text stdout openat
	edit_results 'metric("work/checkout/wall/dir=host").samples = [0.2, 0.3, 0.5, 0.6, 0.7]' a/1.json
	expect_status 0 "$GUESTBENCH" show a/1.json
	expect_sentence 'git status is not clearly faster or slower on the Windows drive'
}

# The samples' p is 0.013: enough for one ratio, and what chance often gives one of twenty.
test_a_gap_between_directories_must_stand_out_from_all_that_were_tried() {
	make_up a --noise 0
	for kind in 'fs/dd-1k:widest gap' 'work/checkout/wall:times as long on'; do
		for others in 0 19; do
			jq --arg name "${kind%:*}" --argjson others "$others" '
				def pair($name; $factor): . as $metric | ("root", "host") as $dir | $metric |
					.name = "\($name)/dir=\($dir)" |
					.samples = [range(10) | (100 + .) * (if $dir == "host" then $factor else 1 end)];
				.metrics |= [.[] | select(.name == "\($name)/dir=root") | pair($name; 1.0365),
					(range($others) as $n | pair($name | sub("/"; "/\($n)"); 1))]' a/1.json >"$others.json"
		done
		expect_status 0 "$GUESTBENCH" show 0.json
		expect_sentence "${kind#*:}"
		expect_status 0 "$GUESTBENCH" show --all 19.json
		tr '\n' ' ' <stdout >sentences
		expect_no_text sentences "${kind#*:}"
	done
}

test_names_the_calls_behind_a_change() {
	make_up a b --noise 0 --scale b work/checkout/wall/dir=host 1.5
	add_traces 5 a/1.json
	add_traces 13 b/1.json b/2.json
	report text
	expect_line '^  openat\(\) +70 calls +70 calls +80% of it$'
	report json
	expect_json stdout '.traces[] | select(.dir == "host").calls[0] ==
		{name: "openat", counts: [70, 70], seconds: [5, 13], share_percent: 80}'
	edit_results 'metric("work/checkout/wall/dir=host").samples = [6]' b/*.json
	report text
	expect_no_text stdout openat
	report json
	expect_json stdout '.traces[] | select(.dir == "host").calls == []'
	edit_results '.metrics[].params.size = 2' b/*.json
	report json
	expect_json stdout '.traces == []'
}

test_kernel_functions_follow_their_metric_and_options_that_matter_lead() {
	make_up a b --noise 0 --scale b syscall/basic 2
	edit_results 'metric("syscall/basic").kernel_profile = {samples: 2000, functions: {grew: 200}} |
		.kernel_config = {HZ: "250"}' a/*.json
	edit_results 'metric("syscall/basic").kernel_profile = {samples: 2000, functions: {grew: 700}} |
		.kernel_config = {HZ: "1000", SND_USB: "m"}' b/*.json
	report text
	expect_line '^  grew +12.0 ns +84.0 ns +60% of it$'
	expect_line '^  \(unexplained\) +40% of it$'
	expect_line '^CONFIG_HZ +250 +1000$'
	expect_text stdout '1 lesser difference'
	expect_no_text stdout SND_USB
	report text --all
	expect_line '^CONFIG_SND_USB +n +m$'
}

test_a_mitigation_differs_only_if_one_kernel_lacks_it() {
	make_up a b
	edit_results '.kernel_config = {SPECULATION_MITIGATIONS: "y", CPU_SRSO: "y", RETPOLINE: "y"}' a/*.json
	edit_results '.kernel_config = {CPU_MITIGATIONS: "y", MITIGATION_SRSO: "y", MITIGATION_RETPOLINE: "n",
		MITIGATION_MDS: "y", MITIGATION_TAA: "n", MITIGATION_ITS: "y"}' b/*.json
	report text --all
	expect_equal "$(grep ^CONFIG_ stdout | xargs)" \
		'CONFIG_MITIGATION_ITS n y CONFIG_MITIGATION_TAA y n CONFIG_RETPOLINE y n'
	edit_results '.kernel_config = {SPECULATION_MITIGATIONS: "n"}' a/*.json
	report text --all
	expect_line '^CONFIG_SPECULATION_MITIGATIONS +n +y$'
	expect_line '^CONFIG_MITIGATION_MDS +n +y$'
}

test_an_option_that_matters_leads_under_its_old_name_too() {
	make_up a b
	edit_results '.kernel_config = {CPU_SRSO: "y", RETPOLINE: "y", GCC_PLUGIN_STACKLEAK: "y", SND_USB: "m"}' a/*.json
	edit_results '.kernel_config = {CFI_CLANG: "y"}' b/*.json
	report text
	expect_equal "$(grep ^CONFIG_ stdout | xargs)" \
		'CONFIG_CPU_SRSO y n CONFIG_RETPOLINE y n CONFIG_CFI_CLANG n y CONFIG_GCC_PLUGIN_STACKLEAK y n'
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
	expect_line '^syscall/basic +100 ns +±7.5%$'
	expect_line '^fs/dd-1k +100 ns +±7.5% +failed$'
	expect_line '^- sched/pipe, mem/memcpy: ENOSYS$'
	expect_line '^- fs/dd-1k/dir=host: EIO$'
	expect_line '^- on battery$'
	expect_line '^EMULATED'
	expect_sentence '1 of 1 results are partial'
	expect_status 0 "$GUESTBENCH" show a
	expect_line '^a: 5 boots, 19 measured$'
	expect_line '^sched/pipe +5.[0-9]{2} µs +±0\.[0-9]%$'
	expect_status 0 "$GUESTBENCH" show a --format benchstat --filter syscall/basic
	expect_equal "$(grep -c '^Benchmark' stdout)" 5
	expect_status 2 "$GUESTBENCH" show a --filter 'sycall/*'
	expect_text stderr '--filter sycall/*: no metric'
	expect_status 2 "$GUESTBENCH" show nowhere.json
}

test_a_whole_suite_takes_one_screen() {
	cp "$DATA/results/release-0.1.0.json" whole.json
	expect_status 0 "$GUESTBENCH" show whole.json
	[ "$(wc -l <stdout)" -le 30 ] || fail "$(cat stdout)"
	expect_line '^Creating a file +182 µs .* 2.55 ms +14x'
	expect_no_text stdout io/poll
	expect_status 0 "$GUESTBENCH" show whole.json --all
	expect_text stdout io/poll
}

test_a_variant_that_mixes_set_ups_gets_a_warning() {
	make_up a
	edit_results '.environment += {"dir.host.type": "9p", "memory.total_bytes": 4e9} | .plan.id = "x"' a/*.json
	edit_results '.environment["memory.total_bytes"] += 4096' a/1.json
	expect_status 0 "$GUESTBENCH" show a
	expect_no_text stdout mixes
	edit_results '.environment += {"dir.host.type": "virtiofs", "memory.total_bytes": 16e9} | .plan.id = "y"' a/2.json
	expect_status 0 "$GUESTBENCH" show a
	expect_sentence 'a mixes amounts of memory, file systems, plans'
}

test_real_results_meet_the_schema() {
	printf 'name = list\ncommand = ls /\nsamples = 1\n' >list.ini
	expect_status 0 "$GUESTBENCH" run --profile quick --filter syscall/basic --filter 'work/*' \
		--workload list.ini --trace --out run
	expect_status 0 "$GUESTBENCH" boot --on sandbox --profile quick --filter syscall/basic --out boot
	expect_valid_result run/*.json boot/*/*.json "$DATA/results/minimal.json"
	expect_json run/*.json '.traces | length > 0'
	expect_line '^Report: boot/report.html$'
	expect_text boot/report.html syscall/basic
	jq 'del(.metrics[0].samples)' "$DATA/results/minimal.json" >broken.json
	if (expect_valid_result broken.json); then fail 'a metric without samples met the schema'; fi
}

run_tests
