"""What Linux's downloads need of the machine, which is only glibc 2.28."""

import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from conftest import ROOT, download, make_clip, run, video

GLIBC = ["ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0"]
GLIBC += ["librt.so.1", "libutil.so.1", "libmvec.so.1"]

AS_ROOT = [] if os.geteuid() == 0 else ["unshare", "--map-root-user"]


@pytest.fixture
def bare_root(tmp_path):
    """A root with glibc 2.28, and nothing else."""
    sysroot = Path(os.environ["TOOLCHAIN"], "x86_64-conda-linux-gnu/sysroot/lib64")
    assert (sysroot / "libc.so.6").resolve().name == "libc-2.28.so"
    root = tmp_path / "root"
    (root / "lib64").mkdir(parents=True)
    for name in GLIBC:
        shutil.copy(sysroot / name, root / "lib64")
    return root


def run_in(root, *command, **options):
    chroot = shutil.which("chroot", path="/usr/sbin:/usr/bin")
    return run(*AS_ROOT, chroot, root, *command, **options)


def test_the_archive_converts_4k_hdr_in_a_bare_root(bare_root):
    run("tar", "-xf", download("*-linux-*.tar.xz"), "-C", bare_root, "--strip-components", "1")
    hdr = "-pix_fmt yuv420p10le -color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc"
    make_clip(bare_root / "in.mp4", "3840x2160", 0.2, f"{hdr} -c:v libx265 -preset ultrafast")
    facts = "codec_name,width,nb_frames,color_transfer"
    convert = ["/bin/framestay", "convert", "in.mp4", "out.mp4", "--overwrite", "--effort", "fast"]
    run_in(bare_root, *convert, "--size", "1080p", "--color", "sdr")
    assert video(bare_root / "out.mp4", facts) == "h264 1920 5 bt709"
    run_in(bare_root, *convert)
    assert video(bare_root / "out.mp4", facts) == "hevc 3840 5 smpte2084"


def test_the_deb_installs_and_runs_there_too(bare_root):
    deb = download("*.deb")
    assert run("dpkg-deb", "--field", deb, "Depends").stdout == "libc6 (>= 2.28)\n"
    (bare_root / "var/lib/dpkg").mkdir(parents=True)
    dpkg = ["dpkg", f"--root={bare_root}", "--log=dpkg.log", "--force-not-root", "--force-depends"]
    run(*dpkg, "--install", deb, env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})
    run("zgrep", "segment", bare_root / "usr/share/man/man1/framestay.1.gz")
    entry = (bare_root / "usr/share/applications/framestay.desktop").read_text()
    assert "Exec=framestay app" in entry and list(bare_root.glob("usr/share/icons/**/*.png"))
    refusal = run_in(bare_root, "/usr/bin/framestay", "app", status=1).stderr
    assert "there is no display" in refusal
    make_clip(bare_root / "in.mp4")
    run_in(bare_root, "/usr/bin/framestay", "convert", "in.mp4", "out.mp4", "--size", "50%")
    assert video(bare_root / "out.mp4") == "160 25"


def test_the_wheel_needs_only_glibc_and_exports_none_of_ffmpeg():
    wheel = download("*manylinux*.whl")
    verdict = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel).stdout.split())
    assert int(re.search(r'platform tag: "manylinux_2_(\d+)_', verdict)[1]) <= 28

    module = zipfile.ZipFile(wheel).extract("framestay/_native.abi3.so")
    headers = run("readelf", "--dynamic", module).stdout
    assert set(re.findall(r"NEEDED.*\[(.*)\]", headers)) <= set(GLIBC)
    assert "PATH" not in headers
    exported = run("nm", "--dynamic", "--defined-only", module).stdout.split()[2::3]
    assert exported == ["PyInit__native"]


def test_the_wheel_lives_in_one_process_with_other_ffmpegs():
    neighbours = Path(os.environ["NEIGHBOURS"], "bin/python")
    run(neighbours, "-m", "venv", "--system-site-packages", "venv")
    run("venv/bin/pip", "install", download("*manylinux*.whl"), "av", "opencv-python-headless")
    make_clip(Path("in.mp4"), options="-colorspace smpte170m")
    for first in ["framestay", "av, cv2, torchcodec"]:
        run("venv/bin/python", "-c", f"import {first}\n{NEIGHBOURS_SCRIPT}")


NEIGHBOURS_SCRIPT = """
import av, cv2, framestay, numpy, torchcodec.decoders

for _ in range(2):
    ours = numpy.from_dlpack(framestay.VideoReader("in.mp4", layout="hwc")[0]).astype(float)
    for theirs in [
        next(av.open("in.mp4").decode(video=0)).to_ndarray(format="rgb24"),
        cv2.VideoCapture("in.mp4").read()[1][..., ::-1],
        torchcodec.decoders.VideoDecoder("in.mp4", dimension_order="NHWC")[0].numpy(),
    ]:
        assert abs(ours - theirs).mean() < 5, abs(ours - theirs).mean()
    assert framestay.convert("in.mp4", "out.mp4", overwrite=True)["frames"] == 25
"""


def test_with_cuda_and_no_vulkan_the_message_names_what_the_containerfile_adds(tmp_path):
    run("tar", "-xf", download("*-linux-*.tar.xz"), "--strip-components", "1")
    prefix = Path(os.environ["TOOLCHAIN"], "../../bundles/linux/prefix")
    as_ffmpeg = {**os.environ, "FFMPEG_DIR": prefix, "CC": "x86_64-conda-linux-gnu-gcc"}
    run(ROOT / "scripts/build-nvenc-stand-in", "nvidia", env=as_ffmpeg)
    container = {"LD_LIBRARY_PATH": tmp_path / "nvidia", "VK_ICD_FILENAMES": "/none.json"}
    make_clip(Path("in.mp4"))
    said = run("bin/framestay", "convert", "in.mp4", "out.mp4", "--size", "75%", env=container)
    capabilities = "NVIDIA_DRIVER_CAPABILITIES=compute,video,graphics,utility"
    for words in ["libvulkan1", "libegl1", "libxext6", capabilities]:
        assert words in said.stderr
        assert words in (ROOT / "Containerfile").read_text()

    # FFmpeg 9's wrapper of NVENC has made the file, on the stand-in.
    assert "nvenc" in said.stderr
    assert video("out.mp4", "width,nb_frames,has_b_frames") == "240 25 1"
    run("bin/framestay", "devices", "--test", "nvenc", env=container)
