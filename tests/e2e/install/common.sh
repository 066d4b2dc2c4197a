# shellcheck shell=bash
# What the tests of installations share. They work in a temporary folder, away from the checkout.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
passed=0 failed=0 skipped=0

# expect NAME COMMAND...: shows the command's output only if it fails.
expect() {
    local status
    set +e
    (set -e && "${@:2}") >"$work/output" 2>&1
    status=$?
    set -e
    case $status in
    0) passed=$((passed + 1)) ;;
    77) skipped=$((skipped + 1)) && echo "SKIP $1: $(tail -n 1 "$work/output")" ;;
    *) failed=$((failed + 1)) && echo "FAIL $1" && tail -n 60 "$work/output" ;;
    esac
}

skip() {
    echo "$1"
    exit 77
}

# A failure ends the script here.
finish() {
    echo "$passed passed, $failed failed, $skipped skipped"
    ((failed == 0))
}

# What a clone would hold if the tracked files were committed as they are now.
copy_sources() {
    mkdir "$1"
    git -C "$here/../../.." ls-files -z |
        tar -C "$here/../../.." -c --null --ignore-failed-read -T - | tar -x -C "$1"
}
