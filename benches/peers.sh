#!/bin/bash
# Times gpack beside its peers on Debian's sources, in one run, and prints a table.
# Needs debmake, git-buildpackage, quilt, GNU time and cuobjdump. `builds` takes about 20 minutes on 2 cores.
#
# Usage: benches/peers.sh [builds] [emit] [refresh] [inspect] [reading] [growth]
set -euo pipefail
cd "$(dirname "$0")/.."
repository=$PWD
. benches/archive.sh
if [ -z "${GPACK:-}" ]; then
    cargo build --release --locked --quiet
    GPACK=$PWD/target/release/gpack
fi
shared=${GPACK_CACHE:-$HOME/.cache/gpack}
mkdir -p "$shared/roots" "$shared/archives"
work=$(mktemp -d "$shared/bench.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
open_archive "$work/apt"
export GPACK_CACHE=$work/cache GIT_{AUTHOR,COMMITTER}_NAME=$DEBFULLNAME GIT_{AUTHOR,COMMITTER}_EMAIL=$DEBEMAIL

# Leaves gpack nothing but its roots and the archive's indexes.
forget() {
    rm -rf cache
    mkdir cache
    ln -s "$shared/roots" "$shared/archives" cache/
    touch cache/measured
}

# Unpacks a source package into NAME/, without its packaging, which goes into NAME.debian/.
unpack() {
    local name=${1%=*}
    [ ! -d "$name" ] || return 0
    "${apt[@]}" source --download-only --only-source "$1" >/dev/null
    dpkg-source --skip-patches -x "${name}"_*.dsc "$name" >/dev/null 2>&1
    mv "$name/debian" "$name.debian"
}

# Sets `ms` and `mb` to the time and the largest process's memory of the best of some runs. PREPARE is not timed.
measure() {
    local runs=$1 prepare=$2 command=$3 start elapsed
    ms=
    for _ in $(seq "$runs"); do
        eval "$prepare"
        start=${EPOCHREALTIME/./}
        eval "/usr/bin/time -o '$work/memory' -f %M $command" >log 2>&1 || { tail -20 log >&2 && exit 1; }
        elapsed=$(((${EPOCHREALTIME/./} - start) / 1000))
        if [ -z "$ms" ] || [ "$elapsed" -lt "$ms" ]; then
            ms=$elapsed mb=$(($(tail -1 memory) / 1024))
        fi
    done
}

# Prints gpack's last measurement, beside a peer's name, time and memory if given.
row() {
    awk -v work="$1" -v ms="$ms" -v mb="$mb" -v peer="${2:-}" -v theirs="${3:-}" -v their_mb="${4:-}" '
        function shown(ms) { return ms < 2000 ? ms " ms" : sprintf("%.1f s", ms / 1000) }
        BEGIN {
            if (peer) {
                beside = peer ": " shown(theirs) (their_mb ? ", " their_mb " MB" : "")
                ratio = ms > theirs ? sprintf("%.2fx the time", ms / theirs) : sprintf("%.1fx faster", theirs / ms)
            }
            printf "| %s | %s, %d MB | %s | %s |\n", work, shown(ms), mb, beside, ratio
        }'
}

builds() {
    unpack ggml=1.1.1-3~bpo13+1
    mmdebstrap --quiet --variant=apt --include=build-essential,cmake,debhelper,ninja-build,libblas-dev,pkgconf \
        --aptopt='Acquire::Check-Valid-Until "false"' trixie root.tar "$mirror"
    mkdir -p root/build
    tar -xf root.tar -C root --exclude=./dev/*
    local without label bare clean clean_mb build
    for without in vulkan vulkan,cpu-variants; do
        label="ggml with $([ $without = vulkan ] && echo its CPU variants || echo one CPU variant)"
        build="$GPACK build ggml --source ./edited --without $without --no-lint --out out"
        rm -rf edited out peer own.patch
        cp -r ggml edited
        forget
        $GPACK plan ggml --source ./edited --without $without >/dev/null 2>&1
        measure 1 forget "$build"
        local cold=$ms cold_mb=$mb
        mkdir peer
        dpkg-source -x out/*.dsc peer/ggml >/dev/null 2>&1
        measure 1 : "bwrap --ro-bind root / --dev /dev --proc /proc --tmpfs /tmp --bind peer /build --unshare-net \
            --chdir /build/ggml dpkg-buildpackage --no-sign"
        # Ninja's own clock gives the time of `cmake --build` alone.
        bare=$(awk '$2 > last { last = $2 } END { print last + 0 }' <(tail -n +2 peer/ggml/obj-*/.ninja_log))
        clean=$ms clean_mb=$mb ms=$cold mb=$cold_mb
        row "Cold \`build\`, $label" "bare compile" "$bare"
        local peer=("bare compile" "$bare")
        [ $without != vulkan ] || peer=(dpkg-buildpackage "$clean" "$clean_mb")
        measure 1 "echo 'int edited_in_core;' >>edited/src/ggml.c" "$build"
        row "The same after an edit to ggml.c" "${peer[@]}"
        measure 1 "echo 'int edited_in_cpu;' >>edited/src/ggml-cpu/ggml-cpu.c" "$build"
        row "The same after an edit to ggml-cpu.c" "${peer[@]}"
        diff -u edited/src/ggml-alloc.c <(cat edited/src/ggml-alloc.c && echo 'int patched;') |
            sed '1,2s| [^\t]*| a/src/ggml-alloc.c|' >own.patch || true
        measure 1 : "$build --patch own.patch"
        row "The same after a new patch" "${peer[@]}"
        measure 1 "sed -i 's/^Section: science/Section: math/' out/debian/control" "$build --patch own.patch"
        row "The same after an edit to debian/control" "${peer[@]}"
    done
}

emit() {
    local source name theirs their_mb
    for source in ggml=1.1.1-3~bpo13+1 vulkan-volk onednn; do
        unpack "$source"
        name=${source%=*}
        measure 1 "rm -rf peer; mkdir peer; cp -r $name peer/$name-1; cp ${name}_*.orig.tar.* peer/${name}_1.orig.tar.gz" \
            "env -C peer/$name-1 debmake"
        theirs=$ms their_mb=$mb
        measure 3 "forget; rm -rf out" "$GPACK emit ./${name}_*.orig.tar.*z --out out"
        row "\`emit\`, $name" debmake "$theirs" "$their_mb"
    done
}

# Each patched file gains a line at its top, so that every hunk has moved.
refresh() {
    local source name file label
    for source in ggml=1.1.1-3~bpo13+1 rocblas; do
        unpack "$source"
        name=${source%=*}
        label="\`patch refresh\`, $name's $(grep -c '^[^#]' "$name.debian/patches/series") patches"
        rm -rf next
        cp -r "$name" next
        sed -n 's|^+++ [^/]*/\([^\t]*\).*|\1|p' "$name.debian"/patches/*.patch | sort -u | while read -r file; do
            [ ! -f "next/$file" ] || grep -rqzP "\Q$file\E[^\n]*\n@@ -[01][, ]" "$name.debian/patches" || sed -i '1s,^,\n,' "next/$file"
        done
        local fresh="rm -rf tree; cp -r next tree; cp -r $name.debian tree/debian" quilt quilt_mb
        measure 3 "$fresh" "env -C tree QUILT_PATCHES=debian/patches sh -c 'while quilt push; do quilt refresh; done'"
        quilt=$ms quilt_mb=$mb
        measure 3 "$fresh; (cd tree; git init -q; git config core.safecrlf false; git add -Af; git commit -qm new)" "env -C tree sh -c 'gbp pq import && gbp pq export'"
        local gbp=$ms gbp_mb=$mb
        measure 5 "$fresh; sync" "$GPACK patch refresh --patches tree/debian/patches --from ./$name --to ./next"
        row "$label" quilt "$quilt" "$quilt_mb"
        row "The same" "gbp pq" "$gbp" "$gbp_mb"
    done
}

inspect() {
    "${apt[@]}" download libnccl2
    dpkg-deb -x libnccl2_*.deb nccl
    measure 5 : "cuobjdump --list-elf nccl/usr/lib/*/libnccl.so.2"
    local theirs=$ms their_mb=$mb
    measure 5 : "$GPACK inspect nccl/usr/lib/*/libnccl.so.2"
    row "\`inspect\`, libnccl" cuobjdump "$theirs" "$their_mb"
}

reading() {
    local name command
    for name in pytorch magma rocblas rccl onednn; do
        unpack $name
        for command in options deps; do
            measure 5 : "$GPACK $command ./$name"
            row "\`$command\`, $name"
        done
    done
}

growth() {
    local scale n
    for scale in 1 10; do
        rm -rf many-1.0 patches
        mkdir -p many-1.0/include patches
        cp "$repository"/tests/fixtures/kiln/{LICENSE,README.md} many-1.0/
        echo 'int main(void) { return 0; }' >many-1.0/main.c
        for n in $(seq $((scale * 2000))); do echo "int f$n(void);" >"many-1.0/include/h$n.h"; done
        # shellcheck disable=SC2016 # This is CMake's variable.
        printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(many C)' 'file(GLOB all include/*.h)' \
            'install(FILES ${all} DESTINATION include)' >many-1.0/CMakeLists.txt
        for n in $(seq $((scale * 50))); do
            printf 'add_executable(p%d main.c)\ninstall(TARGETS p%d)\n' "$n" "$n" >>many-1.0/CMakeLists.txt
            printf -- '--- a/include/h%d.h\n+++ b/include/h%d.h\n@@ -1 +1 @@\n-int f%d(void);\n+long f%d(void);\n' \
                "$n" "$n" "$n" "$n" >"patches/$n.patch"
            echo "$n.patch" >>patches/series
        done
        measure 2 "forget; rm -rf out" "$GPACK emit ./many-1.0 --patch patches --out out"
        row "\`emit\`, $((scale * 2000)) files, $((scale * 50)) targets and patches"
    done
}

[ $# -gt 0 ] || set -- builds emit refresh inspect reading growth
echo "| Work | gpack | Peer | Ratio |"
echo "|---|---|---|---|"
for part; do
    forget
    "$part"
done
