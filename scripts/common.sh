# shellcheck shell=sh
# Sourced by the scripts in this folder.

root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd -P)
# shellcheck disable=SC2034
venv=$root/.venv

say() {
    printf '%s\n' "$@" >&2
}

fail() {
    say "" "$@"
    exit 1
}
