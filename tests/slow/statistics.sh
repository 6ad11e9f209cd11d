#!/bin/sh
# The figures of `guestbench compare` beside SciPy's, and the calibration on real launches.
. tests/support/test.sh
. tests/support/results.sh

# agrees METRICS BOOTS...
agrees() {
	/usr/bin/python3 "$TOP/tests/support/scipy-answers.py" "$GUESTBENCH" "$@"
}

calibrate() {
	expect_status 0 /usr/bin/python3 "$TOP/scripts/peers/support/calibrate.py" --directory . "$@"
}

test_a_thousand_simulated_reports_keep_the_error_rate() {
	REPORTS=1000 "$BUILD/tests/unit/verdicts_test"
}

test_one_metric_agrees_with_scipy() {
	agrees 1 6 6
}

test_the_step_down_agrees_with_scipy() {
	agrees 12 5 5
}

test_a_smaller_other_side_agrees_with_scipy() {
	agrees 12 8 4
}

test_three_variants_agree_with_scipy() {
	agrees 12 5 5 7
}

test_a_noisier_smaller_side_agrees_with_scipy() {
	export NOISIER=1.7
	agrees 12 8 4
}

test_a_noisier_base_agrees_with_scipy() {
	export NOISIER=0.5
	agrees 12 6 8
}

test_drawn_relabellings_agree_with_scipy() {
	agrees 1 40 40
}

test_calibration_records_launches_and_keeps_them() {
	calibrate --launches 10 --filter control/integer --filter syscall/basic
	expect_text stdout '| **Median of 2** |'
	calibrate --launches 10
	expect_text stderr 'using the launches already'
}

test_calibration_counts_a_step_that_the_control_missed() {
	make_up launches --boots 20
	edit_results 'metric("syscall/basic").samples[] *= 2' launches/1[1-9].json launches/20.json
	calibrate --launches 20
	expect_text stdout '| Interleaved | 44 | 0 | 0.0% |'
	expect_text stdout '| Blocks further apart | 3 | 3 | 100.0% |'
	expect_text stdout '5 boots a side: met'
}

run_tests
