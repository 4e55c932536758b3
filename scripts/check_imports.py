#!/usr/bin/env python3
"""Checks that imports go one way: between crates, by the table below, and between modules.

A module is a file or a folder directly under `src`, and tests do not count.
"""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

CRATES = Path(__file__).parents[1] / "crates"

KERNELS = {"core", "gpu"}
ENCODERS = {"prores", "encoding", "h264", "hevc"}
DISPLAYS = {"kms", "xr", "foveation"}
BENEATH_THE_ENGINE = KERNELS | ENCODERS | {"av", "interop", "picture", "nn", "subtitles"}

# What each crate may use of the others, in its tests too.
MAY_USE: dict[str, set[str]] = {
    "core": set(),
    "motion": set(),
    "fetch": set(),
    "shader-check": set(),
    "plugin": set(),
    "openh264": {"plugin"},
    "gpu": {"core"},
    "av": {"core"},
    "picture": KERNELS,
    "prores": KERNELS,
    "encoding": KERNELS,
    "encoding-check": KERNELS | {"encoding"},
    "h264": KERNELS | {"encoding", "encoding-check"},
    "hevc": KERNELS | {"encoding", "encoding-check"},
    "nn": KERNELS,
    "temporal": KERNELS,
    "scene": KERNELS | {"motion"},
    "subtitles": {"core", "av"},
    "interop": {"core", "gpu", "av"},
    "plugin-host": {"core", "av", "plugin"},
    "gl": KERNELS,
    "kms": KERNELS,
    "foveation": KERNELS,
    "xr": KERNELS | {"foveation"},
    "engine": BENEATH_THE_ENGINE | {"plugin-host", "temporal"},
    "stand-ins": KERNELS | {"av", "interop", "engine"},
    "framestay": BENEATH_THE_ENGINE
    | {"engine", "fetch", "gl", "motion", "plugin-host", "scene", "stand-ins"},
    "options": {"framestay"},
    "player": KERNELS | DISPLAYS | {"framestay", "engine", "av", "subtitles", "stand-ins"},
    "queue": {"framestay", "options"},
    "app": {"framestay", "options", "player", "queue"},
    "python": {"framestay", "options", "cli"},
    "cli": {"framestay", "options", "player", "queue", "app", "motion", "openh264"},
}

# Each of the engine's modules may use only those before it.
ENGINE_ORDER = ["runtime", "demux", "context", "codec", "source", "filter", "sink", "pipeline"]

# Each module, with the modules that it uses and one file that shows it.
Graph = dict[str, dict[str, Path]]


def crate_faults(crate: Path) -> list[str]:
    name = crate.name.removeprefix("framestay-")
    if name not in MAY_USE:
        return [f"{crate.name} is not in the table of {Path(__file__).name}"]
    manifest = (crate / "Cargo.toml").read_text()
    used = set(re.findall(r"^(?:framestay-)?((?<=-)[\w-]+|framestay)[. ]", manifest, re.M))
    # Only tests use it, and those of any crate with shaders do.
    used.discard("shader-check")
    return [f"{crate.name} may not use {other}" for other in sorted(used - MAY_USE[name])]


def code_of(file: Path) -> str:
    code = re.split(r"^#\[cfg\(test\)\]\nmod \w+ \{", file.read_text(), flags=re.M)[0]
    return re.sub(r"//.*", "", code)


def first_names(path: str) -> list[str]:
    """The first name of each branch of a path, such as `a` and `c` of `{a::{x, y}, c}`."""
    if not path.startswith("{"):
        return re.findall(r"\w+", path)[:1]
    inside = path[1:]
    while (flatter := re.sub(r"::\{[^{}]*\}", "", inside)) != inside:
        inside = flatter
    return re.findall(r"(?:^|,)\s*(\w+)", inside.split("}")[0])


def module_graph(source: Path) -> Graph:
    root = code_of(next(file for file in (source / "lib.rs", source / "main.rs") if file.exists()))
    modules = set(re.findall(r"(?<!#\[cfg\(test\)\]\n)^(?:pub )?mod (\w+);", root, re.M))
    homes = {module: module for module in modules}
    for module, names in re.findall(r"^(?:pub\S* )?use (\w+)::([^;]+);", root, re.M):
        if module in modules:
            homes |= dict.fromkeys(re.findall(r"\b[A-Z]\w*", names), module)

    graph: Graph = {module: {} for module in sorted(modules)}
    for file in sorted(source.rglob("*.rs")):
        module = file.relative_to(source).parts[0].removesuffix(".rs")
        if module not in modules or file.name == "tests.rs":
            continue
        for path in re.findall(r"\bcrate::(\{[^;]*|\w+)", code_of(file)):
            for name in first_names(path):
                if homes.get(name, module) != module:
                    graph[module].setdefault(homes[name], file)
    return graph


def cycle_faults(crate: Path) -> list[str]:
    graph = module_graph(crate / "src")
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        steps = [
            f"  {graph[user][used].relative_to(crate)} uses {used}"
            for user, used in zip(cycle, cycle[1:], strict=False)
        ]
        return ["\n".join([f"modules of {crate.name} use each other:", *steps])]
    return []


def order_faults(engine: Path) -> list[str]:
    faults = []
    for module, imports in module_graph(engine / "src").items():
        if module not in ENGINE_ORDER:
            faults.append(f"the engine's {module} is not in the order of {Path(__file__).name}")
            continue
        earlier = ENGINE_ORDER[: ENGINE_ORDER.index(module)]
        for used, file in imports.items():
            if used not in earlier:
                faults.append(f"{file.relative_to(CRATES)} may not use {used}")
    return faults


def main() -> None:
    faults = []
    for crate in sorted(CRATES.iterdir()):
        faults += crate_faults(crate)
        faults += cycle_faults(crate)
    faults += order_faults(CRATES / "framestay-engine")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
