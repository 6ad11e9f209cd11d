#!/bin/sh
# Fails if a file in bench/ includes one of a layer that is not below its own.
# docs/architecture.md describes the layers.
set -eu

grep -r '^#include "[a-z]*/' bench | awk -F'[/:"]' '
	BEGIN {
		count = split("base os result,suite compare,system,wsl workload boot,harness,report cli main.c", layers, " ")
		for (level = 1; level <= count; level++)
			for (i = split(layers[level], folders, ","); i > 0; i--)
				rank[folders[i]] = level
		rank["cases"] = rank["base"] + 1
	}
	{
		split($0, quoted, "\"")
		split(quoted[2], included, "/")
		from = $2
		to = included[1]
		if (from != to && !(from in rank && to in rank && rank[to] < rank[from])) {
			print $0 ": " from " may not use " to
			failed = 1
		}
	}
	END { exit failed }'
