# shellcheck shell=bash
# What the tests that run in a QEMU guest share. The guest's root is a folder of unpacked packages of Debian 13, which
# has QEMU too, so the host needs neither that nor KVM. The script that sources this sets `work`, a folder of its own.

: "${work:?}"
root=$work/root

# An apt with lists of its own, which takes nothing for installed.
private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$work/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o Dir::State::Lists="$work/apt/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$work/apt" \
        -o APT::Install-Recommends=false -o APT::Sandbox::User="$(id -un)" "$@"
}

# unpack_root PACKAGE...: makes the root of these packages, unless it is made of them already.
unpack_root() {
    local suite package keyring=/usr/share/keyrings/debian-archive-keyring.gpg
    scripts/install-packages kmod cpio xz-utils debian-archive-keyring
    [[ $(cat "$work/packages" 2>/dev/null) != "$*" ]] || return 0
    rm -rf "$work"
    mkdir -p "$work"/apt/{lists,archives}/partial "$root"/{usr/lib,usr/lib64,dev,proc,sys,tmp}
    for suite in trixie trixie-backports; do
        echo "deb [signed-by=$keyring] http://deb.debian.org/debian $suite main"
    done >"$work/apt/sources.list"
    private_apt update
    private_apt --yes --download-only install "$@"
    ln -s usr/lib usr/lib64 "$root"
    for package in "$work"/apt/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
    done
    rm -r "$work/apt"
    echo "$*" >"$work/packages"
}

# The guest's first files. They load the drivers by which it sees the root, mount that at /root, and then run the shell
# commands that this function reads from standard input.
make_initramfs() {
    local tree=$work/initramfs version module number=10
    version=$(ls "$root/usr/lib/modules")
    rm -rf "$tree"
    mkdir -p "$tree"/{modules,root}
    cp "$root/usr/bin/busybox" "$tree"
    PATH=$PATH:/usr/sbin depmod --basedir "$root" "$version"
    PATH=$PATH:/usr/sbin modprobe --dirname "$root" --set-version "$version" --show-depends --all virtio_pci 9pnet_virtio 9p |
        awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
        while read -r module; do
            number=$((number + 1))
            xz --decompress --stdout "$module" >"$tree/modules/$number.ko"
        done

    cat >"$tree/init" <<'INIT'
#!/busybox sh
for module in /modules/*; do /busybox insmod "$module"; done
/busybox mount -t 9p -o trans=virtio,ro,cache=loose,msize=512000 root /root
/busybox mount -t devtmpfs dev /root/dev
/busybox mount -t proc proc /root/proc
/busybox mount -t sysfs sys /root/sys
/busybox mount -t tmpfs tmp /root/tmp
export HOME=/tmp XDG_RUNTIME_DIR=/tmp LIBGL_ALWAYS_SOFTWARE=1
export VK_DRIVER_FILES=$(cd /root && echo usr/share/vulkan/icd.d/lvp_icd*.json)
INIT
    cat >>"$tree/init"
    chmod +x "$tree/init"
    (cd "$tree" && find . | cpio --create --format newc --quiet) >"$work/initrd"
}

# with_qemu COMMAND...: runs the command with more arguments, which start the guest. Debian 13's QEMU runs on the root's
# own libraries. The guest has no network, and its serial line is QEMU's standard input and output.
with_qemu() {
    local libraries=$root/usr/lib/x86_64-linux-gnu
    QEMU_MODULE_DIR=$libraries/qemu "$@" "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" \
        "$root/usr/bin/qemu-system-x86_64" -L "$root/usr/share/qemu" -L "$root/usr/share/seabios" \
        -accel tcg -cpu max -m 2048 -nic none -vga none -display none -no-reboot -serial stdio \
        -virtfs "local,path=$root,mount_tag=root,security_model=none,readonly=on" \
        -kernel "$(find "$root" -name 'vmlinuz*' -type f -print -quit)" -initrd "$work/initrd" \
        -append 'console=ttyS0 quiet panic=-1'
}
