#!/bin/sh
# Today's program with the image and the --out directories of release 0.1.0.
. tests/support/test.sh
. tests/support/boot.sh
. tests/support/qemu.sh

OLD_PROGRAM=$BUILD/tests/released/build/guestbench
OLD_IMAGE=$BUILD/tests/released/build/guestbench.tar.gz

test_a_released_plan_resumes_with_its_image() {
	mkdir other
	write_workload mine true
	set -- boot --out out --profile quick --filter control/integer --filter 'work/mine/wall/dir=other' \
		--workload mine.ini --dir other=other --variant z --variant a --set wsl2.processors=1
	expect_status 0 "$OLD_PROGRAM" "$@" --boots 2
	rm "$(find out/a -name '*.json' | sort | tail -n 1)"

	expect_status 2 "$GUESTBENCH" "$@" --boots 3
	expect_text stderr "differs in: image"
	expect_status 0 "$GUESTBENCH" "$@" --boots 3 --image "$OLD_IMAGE" --format json
	expect_text stderr "holds 3 of the plan's 6 results"
	expect_json stdout '[.comparisons[].variant] | unique == ["a"]'
	expect_equal "$(jq -r .plan.session out/*/*.json | sort -u | wc -l)" 1
	expect_equal "$(jq -r .image.version out/*/*.json | sort | uniq -c | xargs)" "6 0.1.0"
}

test_a_released_before_stays_the_base_of_a_new_after() {
	set -- boot --out out --boots 1 --profile quick --filter control/integer
	expect_status 0 "$OLD_PROGRAM" "$@"
	expect_status 0 "$OLD_PROGRAM" "$@" --variant before
	expect_status 0 "$GUESTBENCH" "$@" --image "$OLD_IMAGE" --variant after --format json
	expect_json stdout '[.comparisons[].variant] == ["after"]'
	expect_status 0 "$GUESTBENCH" compare out --format json
	expect_json stdout '[.comparisons[].variant] == ["after"]'
}

test_a_filter_that_the_released_image_lacks_is_named() {
	expect_status 0 "$GUESTBENCH" boot --image "$OLD_IMAGE" --profile quick --filter control/integer \
		--filter control/typo
	expect_text stderr "--filter 'control/typo' selected nothing"
}

test_the_released_image_boots_in_qemu() {
	boot_qemu 0 --image "$OLD_IMAGE" --kernel "$KERNEL" --memory 512M --filter 'boot/*'
	expect_metric out/default/*.json boot/to-init measured
	expect_json out/default/*.json '.image.version == "0.1.0"'
}

run_tests
