# shellcheck shell=bash disable=SC2034 # Whoever sources this uses its variables.
# Sets up the compilers for the downloads of one system. Source it from the repository's root, with $system set to
# linux, windows or macos. Linux builds the first two, and macOS its own.
#
# $work is that system's build folder, $prefix has its libraries, and $triple is Rust's name for it.

RUST=1.95.0
TOOLS=("rust=$RUST" cmake=4 meson=1 ninja make nasm pkg-config gperf)

case ${system:?} in
linux)
    triple=x86_64-unknown-linux-gnu
    cross=x86_64-conda-linux-gnu-
    TOOLS+=(gcc_impl_linux-64=14 gxx_impl_linux-64=14 sysroot_linux-64=2.28)
    ;;
windows)
    triple=x86_64-pc-windows-gnu
    cross=x86_64-w64-mingw32-
    TOOLS+=(gcc_impl_win-64=15 gxx_impl_win-64=15 "rust-src=$RUST")
    ;;
macos)
    triple=$(uname -m | sed s/arm64/aarch64/)-apple-darwin
    cross=
    export MACOSX_DEPLOYMENT_TARGET=12.0
    ;;
*)
    echo "There are downloads for linux, windows and macos, and none for $system." >&2
    exit 2
    ;;
esac

tools=$(scripts/conda-environment "$system-tools" "${TOOLS[@]}")
bundles=$(cd "$tools/../.." && pwd)/bundles
work=$bundles/$system
prefix=$work/prefix
export PATH=$tools/bin:$PATH

if [[ $system == macos ]]; then
    CC=clang CXX=clang++
else
    CC=${cross}gcc CXX=${cross}g++
fi
AR=${cross}ar RANLIB=${cross}ranlib STRIP=${cross}strip
