#!/bin/sh
# Makes the dev pack's subject: a git repository with two releases of Mbed TLS, tagged old and new.
. scripts/packs/workshop.sh

# The pack's own git and zlib, so that the bytes do not depend on the host's.
run_git() {
	quietly GIT_DIR="$work/made.git" GIT_CONFIG_NOSYSTEM=1 GIT_AUTHOR_DATE='1577836800 +0000' \
		GIT_COMMITTER_DATE='1577836800 +0000' PATH="$work/bin:$PATH" git -c pack.threads=1 \
		-c user.name=guestbench -c user.email= -c core.looseCompression=1 "$@"
}

ln -s "$build/packs/parts/git/bin" bin
run_git init --bare --template= --initial-branch=main
for release in old new; do
	cd "$sources/mbedtls-$release"
	# Its test vectors are most of its bytes, but few of its files.
	run_git --work-tree=. add --all --force -- . ':!.unpacked' ':!tests/suites/*.data'
	run_git --work-tree=. commit --message "The $release release"
	run_git tag $release
	rm "$work/made.git/index"
done
run_git repack -a -d -f -n --no-write-bitmap-index
run_git pack-refs --all

cd "$work/made.git"
mkdir -p "$out/mbedtls.git/objects" "$out/mbedtls.git/refs"
cp -R HEAD packed-refs "$out/mbedtls.git"
cp -R objects/pack "$out/mbedtls.git/objects"
printf '[core]\n\trepositoryformatversion = 0\n\tbare = true\n' >"$out/mbedtls.git/config"
keep_licence mbedtls-old "$sources/mbedtls-old/LICENSE"
keep_licence mbedtls-new "$sources/mbedtls-new/LICENSE"
