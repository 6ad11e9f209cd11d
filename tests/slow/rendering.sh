#!/bin/sh
# The HTML report as Chromium shows it, and the Markdown report as GitHub's parser reads it.
# shellcheck disable=SC2016 # backquotes are the text under test
. tests/support/test.sh
. tests/support/results.sh

HOSTILE='<img src=x>*a*|`b` [c](d) &amp; _e_'

make_report() {
	make_up a b --scale b syscall/basic 1.5 --scale b sched/pipe 0.9
	edit_results ".label = \"$HOSTILE\" | .warnings = [\"<script>1</script>\"] |
		.plan.command = \"\`\`\`\n</pre><script>\"" b/*.json
	"$GUESTBENCH" compare a b --format "$1" >"report.$1"
}

# inspect CHROMIUM-OPTION...: leaves findings.json.
inspect() {
	[ "$(id -u)" != 0 ] || set -- --no-sandbox "$@"
	cp "$TOP/tests/support/inspect-report.html" .
	chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
		--disable-background-networking --disable-component-update \
		--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$PWD/profile" \
		--allow-file-access-from-files "$@" --dump-dom "file://$PWD/inspect-report.html" |
		sed -n 's/.*>findings \(.*\)<\/pre>.*/\1/p' >findings.json
}

test_html_draws_each_boot_and_needs_neither_colour_nor_network() {
	make_report html
	inspect
	expect_json findings.json '.dark == false and .contrast >= 4.5 and .overflow == false'
	expect_json findings.json '.foreign == 0 and .requests == 0'
	expect_json findings.json ".headline | startswith(\"$HOSTILE against a: 1 worse and 1 better\")"
	expect_json findings.json 'any(.headings[]; . == "Directories")'
	expect_json findings.json '.rows | length == 19 and all(.dots == 10)'
	expect_json findings.json '.rows | map(select(.solid) | [.name, .verdict, .offset > 0]) ==
		[["syscall/basic", "worse", true], ["sched/pipe", "better", false]]'
}

test_html_follows_a_dark_theme() {
	make_report html
	inspect --blink-settings=preferredColorScheme=0
	expect_json findings.json '.dark and .contrast >= 4.5'
}

test_markdown_keeps_its_tables_and_shows_names_as_text() {
	make_report markdown
	cmark-gfm --unsafe -e table -e strikethrough report.markdown >page
	expect_equal "$(grep -c '<table>' page)" 3
	expect_text page '<th align="right">&lt;img src=x&gt;*a*|`b` [c](d) &amp;amp; _e_</th>'
	expect_text page '<td>worse</td>'
	expect_no_text page '<script'
	expect_no_text page '<img'
}

run_tests
