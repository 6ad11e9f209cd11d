#!/bin/sh
# The image for 64-bit Arm: its rules, and a boot of Debian's arm64 kernel under emulation.
. tests/support/test.sh
. tests/support/image-rules.sh

ARM_IMAGE=$BUILD/aarch64/guestbench.tar.gz

test_the_tarball_keeps_the_same_rules() {
	expect_tarball_rules "$ARM_IMAGE" aarch64
	expect_validator_rules "$ARM_IMAGE" aarch64
	[ "$(wc -c <root/sbin/init)" -le $((40 * 1024)) ] || fail "init is over 40 KiB"
	tar -xf "$BUILD/aarch64/guestbench.oci.tar" index.json
	expect_json index.json '.manifests[0].platform.architecture == "arm64"'
}

# boot_arm RUN-OPTION...: the image is the initramfs, and the result comes back by the console.
boot_arm() {
	unpack_image "$ARM_IMAGE"
	mkdir root/machine
	printf '%s\0' /bin/guestbench run --format console "$@" >root/machine/command
	(cd root && find . | cpio --quiet --create --format newc --owner 0:0) >initrd
	timeout 900 qemu-system-aarch64 -machine virt -accel tcg,thread=multi -cpu cortex-a72 -smp 2 \
		-m 4096 -nodefaults -display none -no-reboot -serial file:console.log -initrd initrd \
		-kernel "$BUILD/kernels/6.1-arm64/vmlinuz" \
		-append 'console=ttyAMA0 quiet panic=-1 rdinit=/sbin/init guestbench=machine'
	expect_text console.log "status 0"
	expect_status 0 "$GUESTBENCH" collect console.log --out arm
}

test_every_case_runs_on_arm_and_compare_tells_the_architectures_apart() {
	boot_arm --smoke
	expect_json arm/*.json ".image.id == \"$(image_id "$ARM_IMAGE")\" and .environment.arch == \"aarch64\" and
		all(.metrics[]; .status != \"failed\")"
	jq -r '.metrics[] | select(.status == "measured") | .name' arm/*.json >measured
	for name in syscall/basic sched/pipe mem/memcpy/impl=neon; do
		expect_text measured "$name"
	done
	expect_status 0 "$GUESTBENCH" run --smoke --filter syscall/basic --out native
	expect_status 0 "$GUESTBENCH" compare native arm --format json
	expect_json stdout 'any(.warnings[]; contains("aarch64"))'
}

test_boot_on_qemu_takes_the_arm_image() {
	expect_status 0 "$GUESTBENCH" boot --on qemu --accel tcg --image "$ARM_IMAGE" --profile quick \
		--kernel "$BUILD/kernels/6.1-arm64/vmlinuz" --filter syscall/basic --out results
	expect_json results/*/*.json '.environment.arch == "aarch64" and .environment.emulated and
		any(.metrics[]; .name == "syscall/basic" and .status == "measured")'
}

run_tests
