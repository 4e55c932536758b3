"""Writes a download's LICENSES.txt and SOURCES.txt.

notices.py PREFIX TRIPLE VERSION FOLDER
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[1]
NOTICE = re.compile(r"licen[cs]e|copying|copyright|notice|^ofl|^ufl", re.I)

LICENSES_HEAD = """\
This download of Framestay contains FFmpeg, x264 and x265, so as a whole it is under the GNU General
Public License, version 3 or later. It comes with no warranty. SOURCES.txt says how to get its
sources. Framestay's own source is under the MIT licence or the Apache License 2.0, as you choose.

H.264, HEVC, AAC and other formats are covered by patents in some countries. No licence to those
comes with this download.

This software is based in part on the work of the Independent JPEG Group.

Below are the licences of its parts. A text that several parts share stands once.
"""

SOURCES_HEAD = """\
All that this download was built from is in {archive}, which is offered wherever the download is:
Framestay with its build scripts, the libraries below, and every Rust crate. `scripts/package`
builds the download again. It takes the libraries' archives from target/bundles/sources if they are
there, and else from Debian's archive. packaging/sources.tsv has their paths and their checksums.

"""


class Part(NamedTuple):
    name: str
    licence: str
    notices: list[Path]
    # The notice of a crate that brings no file of its own.
    credit: str = ""


def libraries(prefix: Path) -> list[list[str]]:
    """The name, the licence and the archive of each library that was built."""
    return [line.split("\t") for line in (prefix / "contents.tsv").read_text().splitlines()]


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, encoding="utf-8")


def run_compiler(*arguments: str) -> str:
    return subprocess.check_output(["x86_64-w64-mingw32-gcc", *arguments], encoding="utf-8")


def crates(triple: str) -> Iterator[Part]:
    """The crates that are linked into the program, the Python module or the plug-in."""
    tree = cargo(
        *("tree", "--package", "framestay-python", "--package", "framestay-openh264"),
        *("--all-features", "--target", triple),
        *("--edges", "normal,no-proc-macro", "--prefix", "none"),
    )
    linked = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    metadata = cargo(
        "metadata", "--format-version=1", "--all-features", "--filter-platform", triple
    )
    packages: list[dict[str, Any]] = json.loads(metadata)["packages"]
    for package in packages:
        name = f"{package['name']} v{package['version']}"
        if package["source"] and name in linked:
            folder = Path(package["manifest_path"]).parent
            files = [file for file in folder.glob("*") if NOTICE.search(file.name)]
            bundled = [*folder.glob("fonts/*.txt"), *folder.glob("upstream/LICENSE")]
            notices = sorted(file for file in files + bundled if file.is_file())
            authors = ", ".join(package["authors"]) or "its authors"
            credit = "" if notices else f"; copyright {authors}"
            yield Part(name, package["license"] or "see below", notices, credit)


def text_of(notice: Path) -> str:
    """A header's notice is its first comment."""
    text = notice.read_text(encoding="utf-8", errors="replace")
    return (text[: text.index("*/") + 2] if notice.suffix == ".h" else text).strip()


def licenses(parts: list[Part]) -> str:
    users: dict[str, list[str]] = defaultdict(list)
    for part in parts:
        for notice in part.notices:
            users[text_of(notice)].append(part.name)
    index = "".join(f"{part.name}: {part.licence}{part.credit}\n" for part in parts)
    texts = (f"\n{'=' * 100}\n{', '.join(names)}\n\n{text}\n" for text, names in users.items())
    return f"{LICENSES_HEAD}\n{index}{''.join(texts)}"


def main(prefix: Path, triple: str, version: str, folder: Path) -> None:
    built = libraries(prefix)
    parts = [Part("Framestay", "MIT OR Apache-2.0", sorted(ROOT.glob("LICENSE-*")))]
    for name, licence, _ in reversed(built):
        parts.append(Part(name, licence, sorted((prefix / "licenses" / name).iterdir())))
    parts.append(Part("Rust's standard library", "MIT OR Apache-2.0", []))
    if "apple" not in triple:
        parts.append(
            Part("GCC's run-time libraries", "GPL-3.0-or-later WITH GCC-exception-3.1", [])
        )
    if "windows" in triple:
        found = run_compiler("-M", "-include", "pthread.h", "-xc", "/dev/null").split()
        header = next(Path(file) for file in found if file.endswith("/pthread.h"))
        parts.append(Part("MinGW-w64's run-time and winpthreads", "ZPL-2.1 AND MIT", [header]))
    parts.extend(crates(triple))
    (folder / "LICENSES.txt").write_text(licenses(parts), encoding="utf-8")

    head = SOURCES_HEAD.format(archive=f"framestay-{version}-sources.tar")
    archives = "".join(f"{archive}\n" for _, _, archive in built)
    (folder / "SOURCES.txt").write_text(head + archives, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3], Path(sys.argv[4]))
