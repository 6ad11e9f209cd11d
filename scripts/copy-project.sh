#!/bin/sh
# Copies the project's own files into DIR, and nothing that was built or measured.
# usage: copy-project.sh DIR
set -eu

list_files() {
	if [ -e .git ]; then
		# In a container the checkout is often another user's. We already run its scripts.
		GIT_DIR=.git git ls-files -z
	else
		find . \( -path "./${BUILD:-build}" -o -path ./build -o -path ./results -o \
			-path ./third-party -o -name guestbench-results \) -prune -o ! -type d -print0
	fi
}

list=$(mktemp)
trap 'rm -f "$list" "$list.tar"' EXIT
list_files >"$list"
tar --create --file "$list.tar" --null --files-from "$list"
mkdir -p "$1"
tar --extract --file "$list.tar" --no-same-owner --directory "$1"
