#!/bin/bash
# The steps of this repository's pipelines, written by `gpack init`. They read .gpack/settings.
#   install    installs gpack, unless it is there
#   update     moves the packaging to upstream's newest release
#   build      makes the source packages
#   commit     commits and pushes the packaging, if it has changed
#   publish    uploads what the archives lack, and follows the builds; takes options of `gpack publish`
#   srpm DIR   puts the source RPM into DIR, for COPR
#   version    prints the packaged version, for Packit
#   tarball    makes upstream's tarball and prints its path, for Packit
# update, build and publish print Markdown.
# shellcheck disable=SC2154
set -euo pipefail

called_from=$PWD
cd "$(dirname "$0")/.."
# shellcheck source=/dev/null
. .gpack/settings

tools=${XDG_CACHE_HOME:-$HOME/.cache}/gpack/tools
PATH=$PATH:$tools/bin
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "error: $1" >&2
    exit 2
}

folder_of() {
    printf '%s/%s\n' "$packaging" "${1/:/-}"
}

# recorded TARGET FILTER reads what gpack has noted of a target's packaging.
recorded() {
    local record
    for record in "$(folder_of "$1")"/{debian/,*.}gpack.json; do
        if [ -f "$record" ]; then
            jq -r ".subject | $2" <"$record"
            return
        fi
    done
    fail "$(folder_of "$1") holds no packaging; commit what gpack init wrote there"
}

# package COMMAND TARGET OPTION... runs gpack on the release that the target's packaging is for.
package() {
    local command=$1 target=$2 release=()
    shift 2
    if [ "$pinned" = yes ]; then
        release=("--upstream-version=$(recorded "$target" '.outline.version | sub("^[0-9]+:"; "") | rtrimstr("+ds")')")
    fi
    gpack "$command" "${options[@]}" "${release[@]}" "--out=$(folder_of "$target")" "$@" -- "$project"
}

install_gpack() {
    command -v gpack >/dev/null && return
    [ -n "${GPACK_FROM:-}" ] || fail "gpack is not installed; set GPACK_FROM in .gpack/settings to its git URL or .crate file"
    local from
    case $GPACK_FROM in
    *.crate)
        tar -xzf "$GPACK_FROM" -C "$scratch" --strip-components=1
        from=(--path "$scratch")
        ;;
    *'#'*) from=(--git "${GPACK_FROM%#*}" --rev "${GPACK_FROM##*#}" gpack) ;;
    *) from=(--git "$GPACK_FROM" gpack) ;;
    esac
    cargo install --locked --root "$tools" "${from[@]}" >&2
}

# On Fedora, where COPR and Packit call this, the host stands in for gpack's clean root.
package_for_fedora() {
    local place=("--distro=${fedora:?there is no Fedora target}")
    [ ! -f /etc/fedora-release ] || place=(--distro=fedora --root=host)
    install_gpack
    package "$1" "$fedora" "${place[@]}" "${@:2}"
}

update() {
    local target
    for target in "${targets[@]}"; do
        # The old release's tarball is not in the repository, and patches are merged from it.
        package emit "$target" "--distro=$target" >&2
        gpack update --format=markdown "--to=$upstream" -- "$(folder_of "$target")"
        echo
    done
}

build() {
    local target
    for target in "${targets[@]}"; do
        package build "$target" "--distro=$target" --source-only --format=markdown
        echo
    done
}

commit() {
    git --literal-pathspecs add -- "$packaging"
    if ! git diff --cached --quiet; then
        git -c "user.name=$DEBFULLNAME" -c "user.email=$DEBEMAIL" commit -qm "Package $(recorded "${targets[0]}" .outline.version)"
        git push origin "HEAD:refs/heads/${BRANCH:-$(git symbolic-ref --short HEAD)}"
    fi
}

publish_to() {
    local command=(gpack publish --format=markdown "--to=$1" "--deadline=$deadline" "${publish_options[@]}")
    if [[ $1 = ppa:* && -n ${GPG_PRIVATE_KEY:-} ]]; then
        local -x GNUPGHOME=$scratch
        gpg --batch --quiet --import <<<"$GPG_PRIVATE_KEY" || return
        local key status=0
        key=$(gpg --with-colons --list-secret-keys | awk -F: '$1 == "fpr" && !seen++ { print $10 }')
        "${command[@]}" "--key=$key" -- "$packaging" || status=$?
        gpgconf --kill gpg-agent
        return $status
    elif [[ $1 = copr:* && -n ${COPR_CONFIG:-} ]]; then
        # Through a pipe, so that the token is never on the disk.
        "${command[@]}" --copr-config <(printf '%s\n' "$COPR_CONFIG") -- "$packaging"
    else
        "${command[@]}" -- "$packaging"
    fi
}

publish() {
    local archive status=0 publish_options=("$@")
    for archive in "${archives[@]}"; do
        publish_to "$archive" || status=$?
        echo
    done
    return $status
}

srpm() {
    local outdir=${1:?name the directory for the source RPM} name
    [[ $outdir = /* ]] || outdir=$called_from/$outdir
    if [ -f /etc/fedora-release ] && [ "$(id -u)" = 0 ]; then
        dnf install -y "${fedora_tools[@]:?}" 'dnf-command(builddep)'
        dnf builddep -y "$(folder_of "${fedora:?there is no Fedora target}")"/*.spec
    fi
    name=$(package_for_fedora build --source-only --no-lint --format=json | tee "$scratch/outcome" |
        jq -r '.files[] | select(endswith(".src.rpm"))') || {
        cat "$scratch/outcome" >&2
        return 1
    }
    mkdir -p "$outdir"
    cp -v -- "$(folder_of "$fedora")/$name" "$outdir/"
}

tarball() {
    package_for_fedora emit >&2
    printf '%s/%s\n' "$(folder_of "$fedora")" "$(recorded "$fedora" '.tarballs[0]')"
}

case ${1:-} in
install) install_gpack ;;
update | build | commit | publish | srpm | tarball) "$@" ;;
version) recorded "${fedora:-${targets[0]}}" '.outline.version | sub("^[0-9]+:"; "")' ;;
*) fail "name a step; the top of $0 lists them" ;;
esac
