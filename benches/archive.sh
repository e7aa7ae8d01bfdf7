# shellcheck shell=bash
# Sourced by the benchmarks: Debian 13's archive, through an apt that leaves the host's alone.

export DEBFULLNAME=Benchmark DEBEMAIL=benchmark@example.org
# shellcheck disable=SC2016 # apt expands this itself.
mirror=${GPACK_MIRROR:-$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$')}

# Sets `apt` to an apt-get whose state is in the directory given.
open_archive() {
    mkdir -p "$1/lists/partial" "$1/none"
    printf "%s $mirror %s main contrib non-free\n" deb trixie deb trixie-backports deb-src trixie deb-src trixie-backports \
        >"$1/sources.list"
    touch "$1/status"
    apt=(apt-get -qq -o "Dir::Etc::SourceList=$1/sources.list" -o "Dir::Etc::SourceParts=$1/none"
        -o "Dir::State::Lists=$1/lists" -o "Dir::State::Status=$1/status" -o "Dir::Cache=$1"
        -o Acquire::GzipIndexes=false -o APT::Sandbox::User=root)
    "${apt[@]}" update
}
