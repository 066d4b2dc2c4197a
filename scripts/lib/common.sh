# shellcheck shell=bash
# What every script starts with.
set -euo pipefail

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export top

die() {
    echo "${0##*/}: $*" >&2
    exit 2
}

# A script's opening comment is its manual.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
    exit "$1"
}

# Sets the GNU, meson and QEMU names of a Debian architecture.
# shellcheck disable=SC2034
select_architecture() {
    endian=little
    case $1 in
    arm64) triple=aarch64-linux-gnu family=aarch64 emulator=aarch64 ;;
    armhf) triple=arm-linux-gnueabihf family=arm emulator=arm ;;
    mipsel) triple=mipsel-linux-gnu family=mips emulator=mipsel ;;
    ppc64el) triple=powerpc64le-linux-gnu family=ppc64 emulator=ppc64le ;;
    s390x) triple=s390x-linux-gnu family=s390x emulator=s390x endian=big ;;
    *) die "unknown architecture '$1': use arm64, armhf, mipsel, ppc64el or s390x" ;;
    esac
}
