#!/bin/bash
# Packages Debian's upstream sources, and prints a row for each. The logs and packages stay in OUT.
# A project passes if its source package builds without a network, has no lintian error, and has its
# libraries, headers and programs in the same kinds of package as Debian's.
#
# Usage: benches/corpus.sh [--profiles] [--spec | --unstable] OUT NAME...
#   --profiles  use benches/corpus/NAME.yaml where there is one
#   --spec      rehearse the Fedora spec too
#   --unstable  take the sources from Debian unstable, and build for it
set -euo pipefail
profiles='' spec='' distro=debian suites=()
while [[ ${1:-} == --* ]]; do
    case $1 in
    --profiles) profiles=$(dirname "$0")/corpus ;;
    --spec) spec=yes ;;
    --unstable) distro=debian:unstable suites=(unstable) ;;
    *) echo "unknown option $1" >&2 && exit 2 ;;
    esac
    shift
done
out=$(realpath "${1:?name a directory for the results}")
shift
gpack=${GPACK:-gpack}
# shellcheck source=benches/archive.sh
. "$(dirname "$0")/archive.sh"
open_archive "$out/apt" "${suites[@]}"

debians_packages() {
    awk -v RS= -v source="$1" '{
        name = $2
        own = match($0, /\nSource: [^ \n]+/) ? substr($0, RSTART + 9, RLENGTH - 9) : name
        if (own == source && name !~ /-(tests?|examples|doc)$|^python3-/) print name
    }' "$out"/apt/lists/*_Packages | sort -u
}

# Prints "SORT NAME KIND" for each library, header and program in the packages of a directory.
placements() {
    for deb in "$1"/*.deb; do
        case $(dpkg-deb -f "$deb" Package) in
        *-dbgsym) continue ;;
        *-dev | *-headers) kind=development ;;
        *-utils | *-tools | *-bin) kind=other ;;
        *-backend-* | *-layer-* | *-providers | *-java | lib* | *-lib*) kind=library ;;
        *) kind=other ;;
        esac
        dpkg-deb -c "$deb" | awk -v kind="$kind" '{ name = $6; sub(/.*\//, "", name) }
            /^-/ && $6 ~ /^\.\/usr\/lib\/.*\.so(\.|$)/ { sub(/\.so.*/, "", name); print "libraries", name, kind }
            /^-/ && $6 ~ /^\.\/usr\/include\// { print "headers", name, kind }
            !/^d/ && $6 ~ /^\.\/usr\/s?bin\// { print "programs", name, kind }'
    done
}

# Prints what is in another kind of package than in Debian, and any sort of file that only Debian has.
# A header in a development package is right even where Debian keeps it with a daemon.
differences() {
    mkdir -p "$out/debian/$1"
    (cd "$out/debian/$1" && debians_packages "$1" | xargs "${apt[@]}" download)
    awk 'FILENAME == ARGV[1] { ours[$1 " " $2] = $3; has[$1]; next }
        !($1 in has) { print "no " $1; has[$1] }
        ($1 " " $2) in ours && ours[$1 " " $2] != $3 && ours[$1 " " $2] " " $1 != "development headers" { print $2 " is not in a package of kind " $3 }' \
        <(placements "$out/$1") <(placements "$out/debian/$1") | head -3 | paste -sd,
}

cause() {
    grep -m1 -A1 -E '^ *error' "$1" | tr -s '|\n ' ' ' | cut -c1-160
}

echo "| Project | Debian | Spec | Packages, or the cause |"
echo "|---|---|---|---|"
for name; do
    source=("apt:$name")
    [ ! -e "$profiles/$name.yaml" ] || source=("$profiles/$name.yaml" --source "apt:$name")
    rm -rf "${out:?}/$name" "$out/$name.rpm"
    result=passes rehearsal='not tried'
    if ! "$gpack" build "${source[@]}" --distro "$distro" --out "$out/$name" >"$out/$name.log" 2>&1; then
        result=fails detail=$(cause "$out/$name.log")
    elif detail=$(differences "$name") && [ -n "$detail" ]; then
        result=differs
    else
        detail=$(awk '/^(├|└)/ { printf "%s%s", comma, $2; comma = ", " }' "$out/$name.log")
    fi
    if [ -n "$spec" ] && [ $result != fails ]; then
        rehearsal=passes
        "$gpack" build "${source[@]}" --distro fedora --out "$out/$name.rpm" >"$out/$name.rpm.log" 2>&1 ||
            rehearsal="fails: $(cause "$out/$name.rpm.log")"
    fi
    echo "| $name | $result | $rehearsal | $detail |"
done
