# shellcheck shell=bash
# Installs the Debian packages that are missing, and starts no service.

# What the daemon and pmuctl need, and then what the optional parts and the tests add.
# shellcheck disable=SC2034
essential_packages=(gcc libc6-dev meson pkgconf
    libuv1-dev libjansson-dev libpfm4-dev libcap-dev)
# shellcheck disable=SC2034
build_packages=("${essential_packages[@]}"
    clang libbpf-dev libsystemd-dev libmicrohttpd-dev zlib1g-dev libncurses-dev scdoc check)

missing_packages() {
    local installed
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
    printf '%s\n' "$@" | sort -u | grep -vxF "$installed" || true
}

# As root, in a shell of its own.
install_quietly() {
    local policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
        trap 'rm -f /usr/sbin/policy-rc.d' EXIT
        printf '#!/bin/sh\nexit 101\n' >"$policy"
        chmod +x "$policy"
    fi
    export DEBIAN_FRONTEND=noninteractive
    apt-get -qq update || echo "going on without the sources above"
    apt-get -qq -y -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3 \
        install --no-install-recommends "$@" || return
    # The tests start their own. This one would listen on every address from the next boot on.
    if [[ " $* " == *" prometheus "* ]]; then update-rc.d prometheus disable; fi
}

install_packages() {
    local missing as_root=() log
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian. See that you have the equivalents of: $*"
        return
    fi
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}"
    log=$("${as_root[@]}" bash -c "$(declare -f install_quietly); install_quietly \"\$@\"" \
        install "${missing[@]}" 2>&1 </dev/null) || die "cannot install the packages:"$'\n'"$log"
}
