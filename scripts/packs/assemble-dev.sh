#!/bin/sh
# Puts the dev pack's built parts together as a pack directory.
# usage: assemble-dev.sh OUT PARTS-DIR PIN...
set -eu

out=$1 parts=$2
shift 2

rm -rf "$out"
mkdir -p "$out/etc"
for part in git make tcc cscope repository; do
	cp -RP "$parts/$part/." "$out"
done
cp config/packs/dev/*.ini "$out"
cp config/packs/dev/gitconfig "$out/etc"
scripts/describe-build.sh '' gcc "$@" | grep '^component' >"$out/components"
