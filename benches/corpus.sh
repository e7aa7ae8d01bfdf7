#!/bin/bash
# Packages Debian's source packages with no profile and no flags, and prints a row for each.
# The logs and packages stay in OUT. Usage: benches/corpus.sh OUT NAME...
set -euo pipefail
out=${1:?name a directory for the results}
shift
gpack=${GPACK:-gpack}
export DEBFULLNAME=Benchmark DEBEMAIL=benchmark@example.org
mkdir -p "$out"

echo "| Project | Result | Packages, or the cause |"
echo "|---|---|---|"
for name; do
    log=$out/$name.log
    if "$gpack" build "apt:$name" --distro debian --out "$out/$name" >"$log" 2>&1; then
        echo "| $name | builds, 0 lintian errors | $(awk '/^(├|└)/ { printf "%s%s", comma, $2; comma = ", " }' "$log") |"
    else
        echo "| $name | fails | $(grep -m1 -A1 -E '^ *error' "$log" | tr -s '|\n ' ' ' | cut -c1-160) |"
    fi
done
