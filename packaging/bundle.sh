# shellcheck shell=bash disable=SC2154 # toolchain.sh sets the variables.
# What the downloads of all systems have in common. Source it from the repository's root, with $system set.

root=$PWD
dist=$root/dist
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
scripts/install-packages
scripts/build-ffmpeg "$system" >/dev/null
# shellcheck source=packaging/toolchain.sh
source packaging/toolchain.sh
python=$(scripts/install-python-tools --for-packaging)/bin

name=framestay-$version-$system-${triple%%-*}
built=$work/cargo/$triple/release
stage=$work/stage
rm -rf "$stage"
mkdir -p "$dist" "$stage"

# link_statically LIBRARY...: has the linker take these of the compiler's own libraries as archives.
link_statically() {
    mkdir -p "$work/static"
    for library in "$@"; do
        ln -sf "$("$CXX" -print-file-name="lib$library.a")" "$work/static"
    done
}

# build_with_cargo OPTION...: optimises the program as a whole, which takes longer and makes it smaller.
build_with_cargo() {
    local target=${triple//-/_}
    local upper
    upper=$(tr '[:lower:]' '[:upper:]' <<<"$target")
    # Cargo does not notice that an archive has changed.
    if [[ -d $built ]] && ! cmp -s "$work/ffmpeg.stamp" "$work/linked.stamp"; then
        cargo clean --quiet --release --target "$triple" --target-dir "$work/cargo" --package framestay-av
    fi
    cp "$work/ffmpeg.stamp" "$work/linked.stamp"

    # The bindings put Homebrew first on pkg-config's usual path, but not on that of one target.
    env -u FFMPEG_DIR FRAMESTAY_LINK_LIBASS=1 \
        PKG_CONFIG_LIBDIR="$prefix/lib/pkgconfig" "PKG_CONFIG_PATH_$target=$prefix/lib/pkgconfig" PKG_CONFIG_ALLOW_CROSS=1 \
        "CC_$target=$CC" "CXX_$target=$CXX" "AR_$target=$AR" "CARGO_TARGET_${upper}_LINKER=$CC" \
        RUSTFLAGS="-L native=$work/static --remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo" \
        CARGO_PROFILE_RELEASE_STRIP=symbols CARGO_PROFILE_RELEASE_LTO=fat CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1 \
        cargo build --release --locked --target "$triple" --target-dir "$work/cargo" "$@"
}

build_program_and_module() {
    build_with_cargo --package framestay-cli --package framestay-python --features framestay-python/player --package framestay-openh264
}

# add_plugins FOLDER: the plug-in that is shipped, and the header from which others are built.
add_plugins() {
    local plugins=$1/lib/framestay/plugins library
    mkdir -p "$plugins" "$1/include"
    case $system in
    linux) library=libframestay_openh264.so ;;
    macos) library=libframestay_openh264.dylib ;;
    windows) library=framestay_openh264.dll ;;
    esac
    cp "$built/$library" crates/framestay-openh264/openh264.toml "$plugins"
    cp crates/framestay-plugin/include/framestay_plugin.h "$1/include"
}

# add_notices FOLDER: the licences of all that is linked in, and how to get its sources.
add_notices() {
    mkdir -p "$1"
    "$python/python" packaging/notices.py "$prefix" "$triple" "$version" "$1"
}

# add_documents FOLDER
add_documents() {
    add_notices "$1"
    cp -R README.md CHANGELOG.md docs "$1"
}

# add_menu_entry FOLDER: what starts the window from the desktop.
add_menu_entry() {
    if [[ $system == linux ]]; then
        install -Dm644 packaging/framestay.desktop "$1/share/applications/framestay.desktop"
        install -Dm644 crates/framestay-app/icon.png "$1/share/icons/hicolor/128x128/apps/framestay.png"
        return
    fi
    # Finder takes a script for an application, if it has the name of its bundle.
    local script=$1/Framestay.app/Contents/MacOS/Framestay
    mkdir -p "${script%/*}"
    # shellcheck disable=SC2016 # The script expands it.
    printf '#!/bin/sh\nexec "$(dirname "$0")/../../../bin/framestay" app\n' >"$script"
    chmod +x "$script"
}

# Lays out the program as under /usr, with its manual pages and completions, and packs that.
make_archive() {
    local share=$stage/$name/share program=$stage/$name/bin/framestay
    mkdir -p "${program%/*}" "$share"/{man/man1,bash-completion/completions,zsh/vendor-completions,fish/vendor_completions.d}
    cp "$built/framestay" "$program"
    "$program" manual "$share/man/man1"
    gzip -9n "$share"/man/man1/*
    "$program" completions bash >"$share/bash-completion/completions/framestay"
    "$program" completions zsh >"$share/zsh/vendor-completions/_framestay"
    "$program" completions fish >"$share/fish/vendor_completions.d/framestay.fish"
    add_documents "$share/doc/framestay"
    add_plugins "$stage/$name"
    add_menu_entry "$stage/$name"
    chmod -R u=rwX,go=rX "$stage/$name"
    tar -C "$stage" "$@" -cJf "$dist/$name.tar.xz" "$name"
}

# make_wheel MODULE PLATFORM_TAG. The module is built together with the program, which maturin would build again.
make_wheel() {
    local tree=$stage/wheel
    local about=$tree/framestay-$version.dist-info
    mkdir -p "$tree/framestay"
    cp python/framestay/*.{py,pyi,typed} "$tree/framestay"
    cp "$1" "$tree/framestay/_native.abi3.so"
    "$python/maturin" pep517 write-dist-info --metadata-directory "$tree" --interpreter "$python/python" >/dev/null
    add_notices "$about/licenses"

    # The source is under a permissive licence, and what is linked with x264 and x265 is not.
    sed -i.old 's/^License-Expression:.*/License-Expression: GPL-3.0-or-later/' "$about/METADATA"
    sed -i.old "s/^Tag:.*/Tag: cp310-abi3-$2/" "$about/WHEEL"
    rm "$about"/*.old
    "$python/wheel" pack --dest-dir "$dist" "$tree"
}
