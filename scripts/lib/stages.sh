# shellcheck shell=bash
# The stages of scripts/test. Each is a function that builds in $folder and calls `check`. Any
# other command that fails ends the stage and fails it.

: "${top:?}" "${folder:=}" "${build_packages:?}"

# The longest come first, so that the last ones to finish are short.
# shellcheck disable=SC2034
all_stages=(tidy sanitize host arm64 armhf ppc64el package mipsel s390x fuzz clone small style)

packages_of_stage() {
    local host_tests=(prometheus linux-perf python3 strace tmux socat bash-completion locales
        runc iproute2 curl python3-yaml)
    local guest=(qemu-system-arm qemu-user device-tree-compiler cpio)
    case $1 in
    host | sanitize) echo "${build_packages[*]} ${host_tests[*]}" ;;
    tidy) echo "${build_packages[*]} clang clang-tidy libclang-rt-dev" ;;
    fuzz) echo "${build_packages[*]} clang libclang-rt-dev" ;;
    style) echo clang-format shellcheck ;;
    arm64) echo gcc-aarch64-linux-gnu clang "${guest[*]}" ;;
    armhf | small) echo gcc-arm-linux-gnueabihf "${guest[*]}" ;;
    ppc64el) echo gcc-powerpc64le-linux-gnu qemu-system-ppc qemu-user cpio ;;
    mipsel | s390x) echo "gcc-$1-linux-gnu qemu-user" ;;
    package) echo "${build_packages[*]} build-essential debhelper lintian procps systemd" linux-source-6.12 xz-utils ;;
    clone) echo "${build_packages[*]}" ;;
    esac
    echo gcc libc6-dev meson pkgconf git jq
}

# Only to have them early: a stage fetches what it lacks, and reports what goes wrong.
prefetch_for_stage() {
    case $1 in
    arm64) for set in dev boot new-boot systemd perf; do "$top/scripts/sysroot" arm64 "$set"; done ;;
    armhf | small) for set in dev boot; do "$top/scripts/sysroot" armhf "$set"; done ;;
    ppc64el) for set in dev boot; do "$top/scripts/sysroot" ppc64el "$set"; done ;;
    mipsel | s390x) "$top/scripts/sysroot" "$1" ;;
    esac
}

configure() {
    [[ -e $folder/build.ninja ]] ||
        meson setup "$folder" "$top" -Dwerror=true -Dauto_features=enabled "$@"
}

build() {
    ninja -j "$(nproc)" -k 0 -C "$folder" "$@"
}

cross_build() {
    "$top/scripts/cross-build" "$1" "$folder" "${@:2}"
}

# The files, within $folder, of the programs that a meson suite runs.
programs_of_suite() {
    meson introspect "$folder" --tests --targets | jq -r --arg suite "pmud:$1" '
        [.tests[] | select(.suite | index($suite)) | .depends[]] as $needed
        | .targets[] | select(.id | IN($needed[])) | .filename[]' |
        xargs -d '\n' realpath -m --relative-to "$folder"
}

# The files that match, whether committed or not.
sources() {
    git -C "$top" ls-files --cached --others --exclude-standard "$@" |
        while read -r file; do [[ ! -e $top/$file ]] || echo "$top/$file"; done
}

# Some tests run the programs as other users, to whom the checkout may be closed. Their search of
# PATH passes over the build and finds these copies. The build is closed meanwhile, so that a test
# which needs more than the copies fails everywhere.
check_on_host() {
    public=$(mktemp -d)
    trap 'rm -rf "$public"; chmod 755 "$folder"' EXIT
    install -D -t "$public/bin" "$folder"/{daemon/pmud,client/pmuctl/pmuctl} \
        "$folder/client/exporter/pmud-exporter"
    install -D -t "$public/lib" "$folder/client/lib/libpmud.so.0"
    chmod 755 "$public"
    chmod 700 "$folder"
    PATH=$public/bin:$PATH check_with_meson "$folder"
}

stage_host() {
    configure -Ddebug=false
    build
    check_on_host
}

stage_sanitize() {
    configure -Db_sanitize=address,undefined -Doptimization=1 -Ddebug=false -Dman=disabled \
        -Dc_args='-g1 -fno-sanitize-recover=all'
    build
    check_on_host
}

stage_fuzz() {
    local fuzzers
    CC=clang configure -Dfuzz=true -Doptimization=1 -Dman=disabled
    build build.ninja
    mapfile -t fuzzers < <(programs_of_suite fuzz)
    build "${fuzzers[@]}"
    check_with_meson "$folder" --suite fuzz
}

# clang-tidy would go through a file once for each target that it is in.
list_each_file_once() {
    mkdir -p "$folder/once"
    jq 'unique_by(.file)' "$folder/compile_commands.json" >"$folder/once/compile_commands.json"
}

# One file at a time: from its second file on, the analyser no longer knows va_start.
tidy_all() {
    sources '*.c' ':!*.bpf.c' |
        xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy --quiet -p "$folder/once" 2>&1 |
        sed '/ warnings\? generated\.$/d'
}

# meson does not list the BPF program's flags.
tidy_bpf() {
    clang-tidy --quiet "$top/daemon/helper/bpf/attribution.bpf.c" -- -target bpf -g -I"$top" \
        -idirafter "/usr/include/$(gcc -print-multiarch)"
}

# Clang's own warnings count here too.
stage_tidy() {
    CC=clang configure -Dfuzz=true -Dman=disabled
    build build.ninja daemon/helper/bpf/attribution.inc
    list_each_file_once
    check clang-tidy tidy_all
    check clang-tidy-bpf tidy_bpf
}

stage_style() {
    local c_files scripts
    mapfile -t c_files < <(sources '*.c' '*.h')
    mapfile -t scripts < <(sources | xargs -d '\n' awk '
        /^#!.*(\/| )(ba)?sh$|^# shellcheck shell=/ { print FILENAME } { nextfile }')
    cd "$top" || return
    check clang-format clang-format --dry-run --Werror "${c_files[@]}"
    check shellcheck shellcheck "${scripts[@]}"
}

guest_programs=(daemon/pmud client/pmuctl/pmuctl tests/guest/workload/workload
    tests/guest/guest-tests)
contract=tests/contract/contract-linux
perf_test=tests/e2e/perf/test-perf-stat

# check_in_guest NAME TAGS OPTION... ARCH: runs the cases of tests/guest that have one of the tags.
check_in_guest() {
    check "$1" "$top/scripts/guest" --seed 1 "${@:3}" "CK_INCLUDE_TAGS='$2' guest-tests" \
        "${guest_programs[@]/#/$folder/}"
}

# check_on_drivers PREFIX CPU OPTION... ARCH: what every kernel with a real PMU driver must pass.
check_on_drivers() {
    check_in_guest "$1$2" "counting sharing $2" "${@:3}"
    # A faster CPU: at the usual speed, the daemon's own instructions would be 3% of these light loads.
    check_in_guest "$1targets" targets --icount 3 "${@:3}"
    # At the usual speed, telling a worker what to do takes most of a tick, and on 6.12 at times more.
    check "$1contract" "$top/scripts/guest" --seed 1 --cpus 2 --icount 4 "${@:3}" \
        'CONTRACT_GUEST=1 contract-linux' "$folder/$contract"
}

skip_new_kernel() {
    echo "SKIP new kernel: the apt sources have no Linux 6.12 or later for arm64"
    return 77
}

check_on_new_kernel() {
    local status=0
    "$top/scripts/sysroot" arm64 new-boot || status=$?
    if ((status == 77)); then
        check new-kernel skip_new_kernel
        return
    fi
    check_on_drivers new- cortex-a53 --new-kernel arm64
    check_in_guest new-hotplug hotplug --new-kernel --cpus 4 arm64
}

stage_arm64() {
    cross_build arm64 -Dprefix=/usr -Dbpf=enabled -Dsystemd=enabled -Dexporter=enabled \
        "${guest_programs[@]}" "$contract" "$perf_test" client/exporter/pmud-exporter
    check_on_drivers '' cortex-a53 arm64
    check_in_guest cortex-a72 counting --cpu cortex-a72 arm64
    # Where the stack lies can change a program's start by a few instructions.
    check perf-stat "$top/scripts/guest" --seed 1 --append norandmaps --perf arm64 test-perf-stat \
        "${guest_programs[@]/#/$folder/}" "$folder/$perf_test"
    check ci-recipe "$top/tests/guest/ci-recipe" "${guest_programs[@]/#/$folder/}"
    check_in_guest no-pmu no-pmu --cpu cortex-a53,pmu=off arm64
    check_in_guest hotplug hotplug --cpus 4 arm64
    check_in_guest cgroups cgroups --cpus 3 --append isolcpus=2 arm64
    check_on_new_kernel
    rm -rf "$folder/installed"
    meson install -C "$folder" --no-rebuild --quiet --destdir "$folder/installed"
    check_in_guest systemd systemd --systemd --overlay "$folder/installed" --cpus 2 arm64
}

stage_armhf() {
    cross_build armhf "${guest_programs[@]}" "$contract"
    check_on_drivers '' cortex-a7 armhf
    check_in_guest dead-pmu dead-pmu --icount off armhf
}

# QEMU counts the kernel's instructions even with :u. On a faster CPU, its ticks are few among them.
stage_ppc64el() {
    cross_build ppc64el -Doptimization=1 "${guest_programs[@]}"
    check_in_guest power9 'counting power9' --icount 2 ppc64el
}

is_static() {
    local headers
    headers=$(readelf --program-headers "$@") && [[ $headers != *INTERP* ]]
}

stage_small() {
    cross_build armhf -Dauto_features=disabled -Dlibpfm=disabled -Dtests=enabled -Doptimization=s \
        -Ddefault_library=static -Dprefer_static=true -Dc_link_args=-static "${guest_programs[@]}"
    check static is_static "$folder/daemon/pmud" "$folder/client/pmuctl/pmuctl"
    check_in_guest cortex-a7 'counting cortex-a7' armhf
}

check_under_emulation() {
    local units
    cross_build "$1" -Doptimization=1 daemon/pmud client/pmuctl/pmuctl
    mapfile -t units < <(programs_of_suite unit)
    cross_build "$1" "${units[@]}"
    check_with_meson "$folder" --suite unit
}

stage_mipsel() {
    check_under_emulation mipsel
}

stage_s390x() {
    check_under_emulation s390x
}

stage_package() {
    check package "$top/tests/e2e/install/from-package"
}

stage_clone() {
    check clone "$top/tests/e2e/install/from-clone"
}
