"""The trials of a profile's extension: on one real GPU, and with empty space skipped."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy

from bench.harness import ROOT, Targets

from .trial import FOLDER, column, percent, predict

PROFILES = ROOT / "models/profiles/h200"
SKIPPING = ROOT / "models/profiles/skipping"
# No constant is sized on these.
HELD_OUT = ["aneurism", "iron-protein", "walnut"]


def cut(path: Path, most: int) -> Path:
    """A copy of a profile that ends at `most` bricks."""
    profile = json.loads(path.read_text())
    profile["splits"] = [split for split in profile["splits"] if split["bricks"] <= most]
    (FOLDER / "cut.json").write_text(json.dumps(profile))
    return FOLDER / "cut.json"


def extended(source: Path, target: Path, fewest: int) -> tuple[list[float], list[bool]]:
    """The errors of the slowest render, and whether the interval holds the real one."""
    profile = json.loads(target.read_text())
    sizes = [profile["width"], profile["height"], *profile["volume_size"]]
    size = dict(
        zip(["width", "height", "volume_x", "volume_y", "volume_z"], map(str, sizes), strict=True)
    )
    asked = [size | {"nodes": str(s["bricks"])} for s in profile["splits"] if s["bricks"] >= fewest]
    real, said = (predict(asked, ["--profile", path]) for path in (target, source))
    frames = column(said, "composite_ms") + column(real, "render_ms")
    inside = (column(said, "low_ms") <= frames) & (frames <= column(said, "high_ms"))
    return list(percent(column(said, "render_ms"), column(real, "render_ms"))), list(inside)


def table() -> Iterator[str]:
    """From 8 bricks to more, and from each size to the others."""
    paths = sorted(PROFILES.glob("*.json"))
    skipping = sorted(SKIPPING.glob("*.json"))
    trials = {
        "Up to 8 bricks; 12 to 64": [extended(cut(path, 8), path, 9) for path in paths],
        "One image and volume size; another": [
            extended(a, b, 1) for a in paths for b in paths if a != b
        ],
        "Skipping, fitted: up to 8 bricks; 9 to 33": [
            extended(cut(path, 8), path, 9) for path in skipping if path.stem not in HELD_OUT
        ],
        "Skipping, held out: the same": [
            extended(cut(path, 8), path, 9) for path in skipping if path.stem in HELD_OUT
        ],
    }
    yield "| Profiled, and extended to | Rows | Slowest render | Worst | Interval holds |"
    yield "|---|---|---|---|---|"
    for name, results in trials.items():
        errors, inside = (numpy.concatenate(part) for part in zip(*results, strict=True))
        sizes = f"{errors.mean():.0f}% | {errors.max():.0f}%"
        yield f"| {name} | {len(errors)} | {sizes} | {inside.mean():.0%} |"


def score(outside: Path, targets: Targets) -> None:
    """Prints the table."""
    print("\n".join(table()))
