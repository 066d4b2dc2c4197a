# shellcheck shell=bash
# Puts a guest's root file system together in $root, for the architecture $arch.

: "${top:?}" "${root:=}" "${arch:=}" "${triple:=}"

# add_libraries FILE TREE: copies what FILE needs from a sysroot, or from its build by its RUNPATH.
add_libraries() {
    local file=$1 tree=$2 dynamic folders name folder
    dynamic=$(readelf -d "$file" 2>/dev/null) || return 0
    IFS=: read -ra folders < <(sed -n 's/.*R\(UN\)\?PATH.*\[\(.*\)\]/\2/p' <<<"$dynamic") || true
    folders=("${folders[@]/#\$ORIGIN/$(dirname "$file")}" "$tree"/{,usr/}lib/"$triple"{,/systemd})
    while read -r name; do
        for folder in "${folders[@]}"; do
            [[ -e $folder/$name && ! -e $root/lib/$name ]] || continue
            cp -L "$folder/$name" "$root/lib/"
            add_libraries "$folder/$name" "$tree"
        done
    done < <(
        sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' <<<"$dynamic"
        # The daemon opens these by itself.
        grep -aoF -e libbpf.so.1 -e libpfm.so.4 "$file" || true
    )
}

# add_from SET FOLDER PROGRAM...: copies programs that need the libraries of a set of packages.
add_from() {
    local tree program
    tree=$("$top/scripts/sysroot" "$arch" "$1")
    for program in "${@:3}"; do
        install -D -t "$root/$2" "$program"
        add_libraries "$program" "$tree"
    done
}

add_programs() {
    add_from dev usr/bin "$@"
}

# add_base BOOT_TREE SCRIPT
add_base() {
    mkdir -p "$root"/{bin,lib,proc,sys,dev,run,etc,var}
    ln -s lib "$root/lib64"
    mkdir -m 1777 "$root"/{,var/}tmp
    cp "$1/bin/busybox" "$root/bin/"
    install "$top"/scripts/lib/guest-files/{init,run-script} "$root"
    printf '%s\n' "$2" >"$root/script"
    printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/:/bin/sh >"$root/etc/passwd"
    printf '%s\n' root:x:0: nogroup:x:65534: >"$root/etc/group"
}

add_perf() {
    local tree
    tree=$("$top/scripts/sysroot" "$arch" perf)
    add_from perf usr/bin "$tree/usr/bin/perf"
}

# Of Debian's units, only the targets, the journal and sysusers: the rest would slow each boot.
add_systemd() {
    local tree units=$root/lib/systemd/system
    tree=$("$top/scripts/sysroot" "$arch" systemd)
    add_from systemd lib/systemd "$tree"/lib/systemd/systemd{,-journald}
    add_from systemd usr/bin "$tree"/bin/{systemctl,journalctl,systemd-sysusers} \
        "$tree/usr/bin/systemd-analyze"
    install -D -m 644 -t "$units" "$top/scripts/lib/guest-files/run-script.service" \
        "$tree"/lib/systemd/system/{*.target,systemd-journald{,-dev-log}.socket} \
        "$tree"/lib/systemd/system/systemd-{journald,sysusers}.service
    printf '%032d\n' 1 >"$root/etc/machine-id"
    echo ID=debian >"$root/etc/os-release"
}

add_overlay() {
    local tree program
    tree=$("$top/scripts/sysroot" "$arch")
    cp -a "$1/." "$root/"
    find "$1" -type f -executable | while read -r program; do add_libraries "$program" "$tree"; done
}

pack_initrd() {
    (cd "$root" && find . | LC_ALL=C sort | cpio -o -H newc --reproducible -R 0:0 --quiet)
}
