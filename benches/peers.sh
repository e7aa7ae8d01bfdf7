#!/bin/bash
# Times gpack beside its peers on Debian's ggml and NCCL, in one run. Needs quilt, GNU time, and
# cuobjdump for the last row. Usage: benches/peers.sh LIBNCCL.so
set -euo pipefail
library=$(realpath "${1:?name a large CUDA library, such as libnccl.so.2 from libnccl2}")
cd "$(dirname "$0")/.."
if [ -z "${GPACK:-}" ]; then
    cargo build --release --locked --quiet
    GPACK=$PWD/target/release/gpack
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export DEBFULLNAME=Benchmark DEBEMAIL=benchmark@example.org

# Prints the best of five runs, and the peak memory of that one. `prepare` is not timed.
measure() {
    local label=$1 prepare=$2 command=$3 start
    for _ in 1 2 3 4 5; do
        bash -c "$prepare"
        start=$(date +%s%N)
        /usr/bin/time -o memory -f %M bash -c "$command" >/dev/null 2>&1
        echo "$((($(date +%s%N) - start) / 1000000)) $(tail -1 memory)"
    done | sort -n | head -1 | awk -v label="$label" '{ printf "| %s | %d ms | %d MB |\n", label, $1, $2 / 1024 }'
}

for version in 0.27.0 1.1.1; do
    "$GPACK" emit "apt:ggml=$version" --without vulkan,blas --out "out-$version" >/dev/null 2>&1
    mkdir "$version"
    tar -xf "out-$version"/*.orig.tar.* --strip-components=1 -C "$version"
done

echo "| Work | Time | Peak memory |"
echo "|---|---|---|"
fresh="rm -rf patches tree; cp -r out-0.27.0/debian/patches patches; cp -al 1.1.1 tree"
measure "gpack patch refresh" "$fresh" "$GPACK patch refresh --patches patches --from ./0.27.0 --to ./1.1.1"
measure "quilt push and refresh" "$fresh" "cd tree; export QUILT_PATCHES=../patches; while quilt push; do quilt refresh; done"
measure "gpack options" : "$GPACK options ./1.1.1"
measure "gpack emit" "rm -rf emitted" "$GPACK emit apt:ggml=1.1.1 --out emitted"
measure "gpack inspect" : "$GPACK inspect '$library'"
measure "cuobjdump --list-elf" : "cuobjdump --list-elf '$library'"
