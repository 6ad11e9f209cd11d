# Sourced by the scripts that build a pack's tools, with CODE_FLAGS in the environment. It moves to
# a private directory, where `./cc` compiles against our musl, and where $out and $sources are absolute.
# usage of each script: build-NAME.sh OUT
set -eu
umask 022

build=$(realpath "${BUILD:-build}")
sources=$build/sources
rm -rf "$1"
mkdir -p "$1"
out=$(realpath "$1")
export sources out

. scripts/work-dir.sh
make_work_dir
cd "$work"

# A copy, since gcc resolves a link to its headers wherever that gives a shorter path.
cp -R "$build/musl" musl
# -O1 builds in half the time of -O2, and both sides of a comparison run the same code.
cat >cc <<END
#!/bin/sh
exec gcc -O1 -w -std=gnu11 -nostdinc -isystem $work/musl/include \
	-isystem "$(gcc -print-file-name=include)" $CODE_FLAGS -ffile-prefix-map=$work=. \
	-static -no-pie -B$work/musl/lib -L$work/musl/lib -s -Wl,--gc-sections,--build-id=none "\$@"
END
chmod +x cc

# Runs a command in an empty environment, and shows its output only if it fails.
quietly() {
	env -i PATH="$PATH" TMPDIR="$work" LC_ALL=C SOURCE_DATE_EPOCH=1577836800 \
		"$@" >"$work/log" 2>&1 || {
		tail -n 40 "$work/log" >&2
		exit 1
	}
}

# Keeps the files' times, which tell make that generated files are current.
enter_copy_of() {
	cp -Rp "$sources/$1" "$work/$1"
	cd "$work/$1"
}

# keep_licence NAME FILE
keep_licence() { install -D -m 644 "$2" "$out/licenses/$1"; }
