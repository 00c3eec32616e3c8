# Shared by the scripts in this folder. Sourcing it moves to the repository's root.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

stage() { printf '\n== %s, %d s: %s\n' "$(basename "$0")" "$SECONDS" "$1"; }

fail() {
    echo "error: $*" >&2
    exit 1
}

# Installs those of the named Debian packages that are missing.
need_packages() {
    local missing=() name
    for name; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || fail "install these packages first: ${missing[*]}"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Compares a file that examples/hashes.rs wrote with the pinned one. The second argument says where it ran.
expect_pinned() {
    diff -u --label pinned --label "$2" "$root/tests/data/hashes.txt" "$1" || fail "$2 does not give the pinned hashes"
    echo "ok   $2 gives all $(wc -l <"$1") lines of pinned hashes"
}
