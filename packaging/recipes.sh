# shellcheck shell=bash disable=SC2154 # toolchain.sh and scripts/build-ffmpeg set the variables.
# How each library of the downloads is built. A recipe runs in its unpacked source, and installs into $prefix.

# The order is that of building.
LIBRARIES=(zlib libxml2 opus lame dav1d libvpx x264 x265 svt-av1 freetype harfbuzz fribidi)
case $system in
linux) LIBRARIES+=(expat fontconfig libass alsa-lib libdrm libva libvpl nv-codec-headers vulkan-headers) ;;
windows) LIBRARIES+=(libass libvpl nv-codec-headers vulkan-headers) ;;
macos) LIBRARIES+=(libass) ;;
esac
LIBRARIES+=(ffmpeg)

export CC CXX AR RANLIB STRIP
export CFLAGS="-O2 -fPIC -ffunction-sections -fdata-sections -I$prefix/include" LDFLAGS=-L$prefix/lib
export CXXFLAGS=$CFLAGS PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig PKG_CONFIG_PATH=
MAKEFLAGS=-j$(getconf _NPROCESSORS_ONLN)
export MAKEFLAGS

# with_cmake SOURCE BUILD OPTION...
with_cmake() {
    local target=()
    [[ $system != windows ]] ||
        target=(-DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=AMD64 "-DCMAKE_RC_COMPILER=${cross}windres")
    cmake -S "$1" -B "$2" -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$prefix" \
        -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_SHARED_LIBS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
        -DCMAKE_POLICY_VERSION_MINIMUM=3.5 ${target[@]+"${target[@]}"} "${@:3}"
    cmake --build "$2"
    cmake --install "$2"
}

# Builds only what is installed, and installs only libraries and headers.
with_meson() {
    local target=()
    if [[ $system == windows ]]; then
        cat >windows.ini <<TEXT
[binaries]
c = '$CC'
cpp = '$CXX'
ar = '$AR'
strip = '$STRIP'
windres = '${cross}windres'
pkg-config = 'pkg-config'
[host_machine]
system = 'windows'
cpu_family = 'x86_64'
cpu = 'x86_64'
endian = 'little'
TEXT
        target=(--cross-file windows.ini)
    fi
    meson setup built --prefix "$prefix" --libdir lib --buildtype release --default-library static --prefer-static \
        --wrap-mode nofallback --auto-features disabled ${target[@]+"${target[@]}"} "$@"
    meson install -C built --tags devel
}

# describe NAME VERSION LIBRARIES: writes a file for pkg-config.
describe() {
    printf 'Name: %s\nDescription: %s\nVersion: %s\nCflags: -I%s/include\nLibs: -L%s/lib %s\n' \
        "$1" "$1" "$2" "$prefix" "$prefix" "$3" >"$prefix/lib/pkgconfig/$1.pc"
}

# lazy_library NAME SONAME FAILURE: makes libNAME.a of the functions that standard input names. See lazy_library.h.
lazy_library() {
    (echo '#include "lazy_library.h"' && sort -u | sed 's/.*/LAZY(&)/') >"$1.c"
    # shellcheck disable=SC2086 # Each flag is a word of its own.
    "$CC" $CFLAGS -I"$root/packaging" -DLIBRARY="\"$2\"" -DFAILURE="$3" -c "$1.c"
    rm -f "$prefix/lib/lib$1.a"
    "$AR" rcs "$prefix/lib/lib$1.a" "$1.o"
}

# functions PATTERN HEADER...: prints the names that fit, where a parenthesis follows.
functions() {
    grep -ohE "\b$1 ?\(" "${@:2}" | tr -d ' ('
}

# Its own build does not cross-compile for Windows.
build_zlib() {
    # shellcheck disable=SC2086 # Each flag is a word of its own.
    "$CC" $CFLAGS -DHAVE_UNISTD_H -c ./*.c
    "$AR" rcs "$prefix/lib/libz.a" ./*.o
    cp zlib.h zconf.h "$prefix/include"
    describe zlib 1.3.1 -lz
}

# FFmpeg reads DASH manifests with it.
build_libxml2() {
    local off=(CATALOG DEBUG HTML ICONV MODULES PROGRAMS RELAXNG SCHEMAS TESTS VALID XINCLUDE XPATH XPTR C14N) part options=()
    for part in "${off[@]}"; do
        options+=("-DLIBXML2_WITH_$part=OFF")
    done
    with_cmake . built "${options[@]}"
}

build_opus() {
    with_cmake . built -DOPUS_STACK_PROTECTOR=OFF -DOPUS_FORTIFY_SOURCE=OFF
}

build_lame() {
    ./configure --prefix="$prefix" ${cross:+--host="${cross%-}"} --disable-shared --disable-frontend --disable-decoder
    make -C libmp3lame install
    make -C include install
}

build_dav1d() {
    with_meson -Denable_tools=false -Denable_tests=false
}

# Its decoders are for transparency, which FFmpeg's own lack.
build_libvpx() {
    local platform=
    [[ $system != windows ]] || platform=--target=x86_64-win64-gcc
    CROSS=$cross LD=$CC ./configure --prefix="$prefix" $platform --enable-pic --enable-vp9-highbitdepth --disable-vp8-encoder \
        --disable-examples --disable-tools --disable-docs --disable-unit-tests --disable-webm-io --disable-libyuv
    make install
}

build_x264() {
    ./configure --prefix="$prefix" ${cross:+--host="${cross%-}" --cross-prefix="$cross"} --enable-static --enable-pic \
        --disable-cli --disable-opencl
    make install-lib-static
}

# Each depth is a library of its own, which that of 8 bits passes its work to.
build_x265() {
    local each=(-DENABLE_SHARED=OFF -DENABLE_CLI=OFF -DENABLE_LIBNUMA=OFF -DENABLE_PIC=ON) runtime=-lstdc++
    local deep=("${each[@]}" -DHIGH_BIT_DEPTH=ON -DEXPORT_C_API=OFF)
    # CMake 4 has dropped the old forms of two policies.
    sed -i.old '/cmake_policy(SET CMP00[25][54] OLD)/d; s/STREQUAL "Clang"/MATCHES "Clang"/' source/CMakeLists.txt

    with_cmake source 12 "${deep[@]}" -DMAIN12=ON -DENABLE_ASSEMBLY=OFF
    cp 12/libx265.a "$prefix/lib/libx265_12.a"
    with_cmake source 10 "${deep[@]}"
    cp 10/libx265.a "$prefix/lib/libx265_10.a"
    with_cmake source 8 "${each[@]}" -DEXTRA_LIB="x265_10;x265_12" -DLINKED_10BIT=ON -DLINKED_12BIT=ON
    [[ $system != macos ]] || runtime=-lc++
    describe x265 4.1 "-lx265 -lx265_10 -lx265_12 $runtime -lm"
}

build_svt_av1() {
    with_cmake . built -DBUILD_APPS=OFF -DBUILD_TESTING=OFF -DSVT_AV1_LTO=OFF -DENABLE_AVX512=OFF
}

build_freetype() {
    with_meson -Dzlib=system -Dmmap=auto
}

build_harfbuzz() {
    with_meson
}

build_fribidi() {
    with_meson -Ddocs=false -Dbin=false -Dtests=false
}

build_expat() {
    with_cmake expat built -DEXPAT_BUILD_DOCS=OFF -DEXPAT_BUILD_EXAMPLES=OFF -DEXPAT_BUILD_TESTS=OFF -DEXPAT_BUILD_TOOLS=OFF
}

# It reads the settings and the fonts of the machine that it runs on.
build_fontconfig() {
    with_meson --sysconfdir /etc --localstatedir /var --datadir /usr/share -Dxml-backend=expat
}

build_libass() {
    case $system in
    linux) with_meson -Dasm=enabled -Dfontconfig=enabled ;;
    windows) with_meson -Dasm=enabled -Ddirectwrite=enabled ;;
    macos) with_meson -Dasm=enabled -Dcoretext=enabled ;;
    esac
}

# ALSA loads the machine's plug-ins, so the library must be the machine's too.
build_alsa_lib() {
    local enoent=-2
    functions 'snd_[a-z0-9_]+' include/*.h | lazy_library asound libasound.so.2 $enoent
    describe alsa 1.2.14 "-lasound -ldl -lpthread"
}

build_libdrm() {
    with_meson -Dtests=false
}

# As ALSA's. These headers are old enough that FFmpeg calls nothing which libva 2.9 lacks.
build_libva() {
    local unimplemented=0x14
    mkdir -p "$prefix/include/va"
    cp va/*.h va/drm/va_drm.h "$prefix/include/va"
    sed 's/@VA_API_MAJOR_VERSION@/1/; s/@VA_API_MINOR_VERSION@/17/; s/@VA_API_MICRO_VERSION@/0/; s/@VA_API_VERSION@/1.17.0/' \
        va/va_version.h.in >"$prefix/include/va/va_version.h"
    functions 'va[A-Z][A-Za-z0-9]+' va/{va,va_vpp,va_str}.h | grep -v '^vaGetDisplay\(DRM\)\?$' | lazy_library va libva.so.2 $unimplemented
    echo vaGetDisplayDRM | lazy_library va-drm libva-drm.so.2 0
    describe libva 1.17.0 "-lva -ldl -lpthread"
    describe libva-drm 1.17.0 "-lva-drm -lva -ldl -lpthread"
}

# Only the dispatcher, which finds the driver's Quick Sync runtime.
build_libvpl() {
    local system_libraries="-ldl -lpthread"
    [[ $system != windows ]] || system_libraries="-lole32 -lgdi32 -luuid -ladvapi32"
    # Its stand-ins for two functions of old compilers clash with MinGW's own.
    sed -i.old 's/^#if _MSC_VER < 1400/#if 0/' libvpl/src/windows/mfx_dispatcher_defs.h
    with_cmake . built -DINSTALL_EXAMPLES=OFF
    describe vpl 2.14 "-lvpl -lstdc++ $system_libraries"
    sed -i "s|^Cflags:.*|& -I$prefix/include/vpl|" "$prefix/lib/pkgconfig/vpl.pc"
}

build_nv_codec_headers() {
    make install PREFIX="$prefix"
}

build_vulkan_headers() {
    cp -R vulkan-headers/include/* "$prefix/include"
}

# Every decoder and demuxer of FFmpeg's own, since users bring any file, and only the encoders and muxers that we call.
build_ffmpeg() {
    local encoders='libx264,libx265,libsvtav1,libvpx_vp9,prores_aw,prores_ks,dnxhd,ffv1,aac,ac3,eac3,alac,flac,libopus'
    encoders+=',libmp3lame,wavpack,mp2,pcm_*,movtext,subrip,webvtt,ass'
    local muxers=mov,mp4,ipod,matroska,webm,mpegts,mxf,wav,mp3,flac,opus
    local options=(--enable-{zlib,libxml2,libopus,libmp3lame,libdav1d,libvpx,libx264,libx265,libsvtav1})
    local nvidia_intel_vulkan=(--enable-{ffnvcodec,nvdec,nvenc,libvpl,vulkan} '--enable-encoder=*_nvenc,h264_qsv,hevc_qsv,av1_qsv,vp9_qsv')
    case $system in
    linux)
        options+=("${nvidia_intel_vulkan[@]}" --enable-{pthreads,vaapi,libdrm} --extra-libs='-lpthread -ldl -lm')
        encoders+=,h264_vaapi,hevc_vaapi,av1_vaapi,vp9_vaapi
        ;;
    windows)
        options+=("${nvidia_intel_vulkan[@]}" --enable-{w32threads,d3d11va,d3d12va,mediafoundation})
        options+=(--target-os=mingw32 --arch=x86_64 --cross-prefix="$cross" --extra-cflags=-DLIBXML_STATIC)
        encoders+=,h264_mf,hevc_mf
        ;;
    macos)
        options+=(--enable-{pthreads,videotoolbox})
        encoders+=',*_videotoolbox'
        ;;
    esac
    ./configure --prefix="$prefix" --cc="$CC" --cxx="$CXX" --ar="$AR" --ranlib="$RANLIB" --pkg-config=pkg-config \
        --pkg-config-flags=--static --enable-{gpl,version3,pic} \
        --disable-{autodetect,programs,doc,debug,network,avdevice,avfilter,encoders,muxers,protocols} \
        --enable-encoder="$encoders" --enable-muxer="$muxers" --enable-protocol=file,pipe,crypto "${options[@]}"
    make install
}
