"""A profile that is extended to other sizes, shapes and types, against real profiles of those.

Only the slowest render is scored, against the part of the interval that is the render's own. The
compositing's part would hide a miss.
"""

import csv
import json
from collections import defaultdict
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import numpy

from bench.harness import ROOT, Targets

from .trial import FOLDER, Row, predict, print_table

RUNS = ROOT / "models/runs"
H200 = ROOT / "models/profiles/h200"
# The constants for a size in runtime/src/evidence/profile.rs.
PER_DOUBLING = 0.05
PER_DOUBLING_SKIPPING = 0.12
# A link and a blend that take no time, so that the whole interval is the render's.
NO_COMPOSITING = {"latency_us": "0", "link_gbps": "1e9", "blend_ns": "0"}


@dataclass
class Outcome:
    """One count of one extended profile."""

    change: str
    # The logarithm of the predicted time over the measured one.
    error: float
    log_uncertainty: float
    # Of the pixels, the voxels and a voxel's bytes together.
    doublings: float


def sides(text: str) -> list[int]:
    """The numbers of `64x64x16`."""
    return [int(side) for side in text.split("x")]


def as_profile(rows: list[Row], skips: bool) -> Path:
    """A profile of one frame, in which every brick takes the slowest one's mean time."""
    profile = json.loads((ROOT / "fixtures/profile-v1.json").read_text())
    profile["width"], profile["height"] = sides(rows[0]["image"])
    profile |= {"volume_size": sides(rows[0]["volume"]), "step": 1, "skip": skips}
    profile["voxel_bytes"] = int(rows[0]["voxel_bytes"])
    profile["splits"] = [
        {
            "bricks": int(row["bricks"]),
            "render_ms": [[float(row["slowest_ms"])] * int(row["bricks"])],
            "readback_ms": float(row["readback_ms"]),
        }
        for row in rows
    ]
    (FOLDER / "sized.json").write_text(json.dumps(profile))
    return FOLDER / "sized.json"


def as_rows(path: Path) -> list[Row]:
    """A stored profile's slowest bricks."""
    profile = json.loads(path.read_text())
    size = {
        "volume": "x".join(map(str, profile["volume_size"])),
        "image": f"{profile['width']}x{profile['height']}",
        "voxel_bytes": str(profile["voxel_bytes"]),
        "keeps_box": "False",
    }
    return [
        size
        | {
            "bricks": str(split["bricks"]),
            "slowest_ms": str(numpy.max(split["render_ms"], axis=1).mean()),
        }
        for split in profile["splits"]
    ]


def outcome(source: Row, target: Row, answer: dict[str, float]) -> Outcome:
    """Compares the `answer` from a profile of `source` with what was measured of `target`."""

    def growth(key: str) -> list[float]:
        return list(numpy.log2(numpy.divide(sides(target[key]), sides(source[key]))))

    if numpy.ptp(growth("volume")) > 1e-9:
        change = "shape, same box" if target["keeps_box"] == "True" else "shape, same spacing"
    else:
        change = "size" if source["voxel_bytes"] == target["voxel_bytes"] else "type"
    return Outcome(
        change=change,
        error=float(numpy.log(answer["render_ms"] / float(target["slowest_ms"]))),
        log_uncertainty=answer["render_log_uncertainty"],
        doublings=sum(map(abs, growth("image") + growth("volume") + growth("voxel_bytes"))),
    )


def extend(profile: Path, source: Row, targets: list[Row]) -> list[Outcome]:
    """Asks `profile`, whose size is that of `source`, about each target."""
    sizes = ["image", "volume", "voxel_bytes"]
    asked = [{key: row[key] for key in sizes} | {"nodes": row["bricks"]} for row in targets]
    answers = predict([row | NO_COMPOSITING for row in asked], ["--profile", profile])
    return [outcome(source, *pair) for pair in zip(targets, answers, strict=True)]


def on_software(role: str, skips: bool) -> list[Outcome]:
    """From each profile of cubic voxels to every other of the same scan."""
    profiles: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    measured = RUNS / ("profile-sizes-skipping.csv" if skips else "profile-sizes.csv")
    for row in csv.DictReader(measured.read_text().splitlines()):
        if row["role"] == role:
            profiles[row["scan"], row["volume"], row["image"], row["voxel_bytes"]].append(row)
    outcomes = []
    for key, rows in profiles.items():
        is_cube = len(set(sides(rows[0]["volume"]))) == 1
        others = [own for other, own in profiles.items() if other != key and other[0] == key[0]]
        # A box can only stay if it is the profile's.
        targets = [row for own in others for row in own if is_cube or row["keeps_box"] == "False"]
        if rows[0]["keeps_box"] == "False":
            outcomes += extend(as_profile(rows, skips), rows[0], targets)
    return outcomes


def on_h200() -> list[Outcome]:
    """From each stored profile of a GPU to the others."""
    pairs = permutations(sorted(H200.glob("*.json")), 2)
    return [one for a, b in pairs for one in extend(a, as_rows(a)[0], as_rows(b))]


def held_percent(outcomes: list[Outcome]) -> float:
    """The measured times that lie inside their interval."""
    return 100 * float(numpy.mean([abs(own.error) <= own.log_uncertainty for own in outcomes]))


def needed_per_doubling(outcomes: list[Outcome], skips: bool) -> float:
    """The least constant with which nine in ten are inside."""
    needed = [(abs(own.error) - own.log_uncertainty) / own.doublings for own in outcomes]
    return (PER_DOUBLING_SKIPPING if skips else PER_DOUBLING) + float(numpy.quantile(needed, 0.9))


def score(outside: Path, targets: Targets) -> None:
    """Prints a row for each kind of change."""
    trials = {
        "H200, fitted": on_h200(),
        "Software, fitted": on_software("fitted", skips=False),
        "Software, held out": on_software("held out", skips=False),
        "Skipping, fitted": on_software("fitted", skips=True),
        "Skipping, held out": on_software("held out", skips=True),
    }
    groups = {
        (name, change): [own for own in outcomes if own.change == change]
        for name, outcomes in trials.items()
        for change in sorted({own.change for own in outcomes}, reverse=True)
    }
    lines: list[list[object]] = []
    for (name, change), outcomes in groups.items():
        error = numpy.median([abs(numpy.expm1(own.error)) for own in outcomes])
        factor = numpy.exp(numpy.median([own.log_uncertainty for own in outcomes]))
        held = f"{held_percent(outcomes):.0f}%"
        lines.append([name, change, len(outcomes), f"{error:.0%}", held, f"{factor:.2f}"])
    print_table(["Profiles", "Another", "Rows", "Median error", "Holds", "Median factor"], lines)
    for (name, change), outcomes in groups.items():
        if "fitted" in name:
            needed = needed_per_doubling(outcomes, skips=name.startswith("Skipping"))
            print(f"{name}, {change}: needs {needed:.3f} a doubling")
        else:
            targets.at_least(f"{name}, another {change}: % inside", held_percent(outcomes), 85)
