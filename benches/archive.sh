# shellcheck shell=bash
# Sourced by the benchmarks: Debian's archive, through an apt that leaves the host's alone.

export DEBFULLNAME=Benchmark DEBEMAIL=benchmark@example.org
# shellcheck disable=SC2016 # apt expands this itself.
mirror=${GPACK_MIRROR:-$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$')}

# Sets `apt` to an apt-get whose state is in the directory given. It reads Debian 13, or the suites that follow.
open_archive() {
    local suite suites=("${@:2}")
    [ $# -gt 1 ] || suites=(trixie trixie-backports)
    mkdir -p "$1/lists/partial" "$1/none"
    for suite in "${suites[@]}"; do
        printf "%s $mirror $suite main contrib non-free\n" deb deb-src
    done >"$1/sources.list"
    touch "$1/status"
    apt=(apt-get -qq -o "Dir::Etc::SourceList=$1/sources.list" -o "Dir::Etc::SourceParts=$1/none"
        -o "Dir::State::Lists=$1/lists" -o "Dir::State::Status=$1/status" -o "Dir::Cache=$1"
        -o Acquire::GzipIndexes=false -o APT::Sandbox::User=root)
    "${apt[@]}" update
}
