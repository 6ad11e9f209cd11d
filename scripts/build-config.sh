#!/bin/sh
# Prints the header that carries the version and config/wslconfig into the programs.
# usage: build-config.sh VERSION WSLCONFIG
set -eu

processors=$(sed -n 's/^processors=\([0-9][0-9]*\)$/\1/p' "$2")
gibibytes=$(sed -n 's/^memory=\([0-9][0-9]*\)GB$/\1/p' "$2")
if [ -z "$processors" ] || [ -z "$gibibytes" ]; then
	echo "$2: needs the lines processors=N and memory=NGB" >&2
	exit 1
fi

echo "#define GUESTBENCH_VERSION \"$1\""
echo "#define CONFIG_CPUS ${processors}U"
echo "#define CONFIG_MEMORY_BYTES (${gibibytes}ULL << 30)"
printf '#define CONFIG_WSLCONFIG_TEXT'
sed 's/[\\"]/\\&/g; s/.*/ "&\\n"/' "$2" | tr -d '\n'
echo
