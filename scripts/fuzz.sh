#!/bin/sh
# Runs every Fuzz function in turn, or those in the given folders, for FUZZTIME each. One that fails leaves its input
# in testdata/fuzz beside it, where plain `go test` then finds it; the others still run.
set -eu
cd "$(dirname "$0")/.."
failed=
for found in $(git grep --untracked -o '^func Fuzz[A-Za-z0-9_]*' -- "${@:-.}" | sed -n 's/_test\.go:func /:/p'); do
	package=./$(dirname "${found%:*}") name=${found#*:}
	echo "== $package $name"
	go test "$package" -run '^$' -fuzz "^$name\$" -fuzztime "${FUZZTIME:-30s}" -fuzzminimizetime 2s -parallel "${FUZZPARALLEL:-1}" ||
		failed="$failed $package:$name"
done
[ -z "$failed" ] || { echo "failed:$failed"; exit 1; }
