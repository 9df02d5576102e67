"""Profiles some scans at many sizes, shapes and types, and prints their slowest bricks as CSV.

usage: python -m bench.sizes FOLDER --no-skip > models/runs/profile-sizes.csv
       python -m bench.sizes FOLDER > models/runs/profile-sizes-skipping.csv

FOLDER has the scans' files. The table tests how a profile is extended to a size that it lacks.
"""

import csv
import gzip
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import numpy

from bench.harness import RENDER, run, scratch

Size = tuple[int, int, int]


class Scan(NamedTuple):
    """A file of one byte a voxel."""

    file: str
    size: Size
    role: str


class Variant(NamedTuple):
    """One profile of a scan. Its voxels are cubes, unless it keeps the scan's cubic box."""

    size: Size
    image: str = "160x160"
    voxel: str = "uint8"
    keeps_box: bool = False


# The roles were fixed before anything was measured. No constant is sized on a held-out scan.
SCANS = {
    "fuel": Scan("scans/fuel_64x64x64_uint8.raw", (64, 64, 64), "fitted"),
    "neghip": Scan("scans/neghip.raw", (64, 64, 64), "fitted"),
    "aneurism": Scan("scans/aneurism.raw.gz", (256, 256, 256), "fitted"),
    "hydrogen": Scan("scans/hydrogen_atom_128x128x128_uint8.raw", (128, 128, 128), "held out"),
    "nucleon": Scan("scans/nucleon_41x41x41_uint8.raw", (41, 41, 41), "held out"),
    "head": Scan("metaimage/HeadMRVolume.raw", (48, 62, 42), "held out"),
}
VARIANTS = [
    Variant((64, 64, 64)),
    Variant((32, 32, 32)),
    Variant((128, 128, 128)),
    Variant((256, 256, 256), image="96x96"),
    Variant((64, 64, 64), image="320x320"),
    Variant((64, 64, 64), image="384x216"),
    Variant((256, 256, 16)),
    Variant((128, 16, 128)),
    Variant((32, 32, 256)),
    Variant((128, 96, 64)),
    Variant((128, 128, 16), keeps_box=True),
    Variant((64, 64, 64), voxel="uint16"),
    Variant((64, 64, 64), voxel="float32"),
    Variant((192, 192, 192), image="96x96", voxel="float32"),
]
FOLDER = scratch("sizes")


def sides(size: tuple[float, ...]) -> str:
    """A size as a flag takes it."""
    return "x".join(map(str, size))


def profile(
    scan: Scan, stored: bytes, variant: Variant, flags: list[str]
) -> list[dict[str, object]]:
    """A row for each number of bricks."""
    (FOLDER / "scan.raw").write_bytes(numpy.frombuffer(stored, "u1").astype(variant.voxel).data)
    box = (1, 1, 1) if variant.keeps_box else variant.size
    spacing = tuple(side / voxels for side, voxels in zip(box, scan.size, strict=True))
    reading = ["--size", sides(scan.size), "--type", variant.voxel, "--spacing", sides(spacing)]
    job = ["--rescale", sides(variant.size), "--image", variant.image, "--nodes", "1,2,4,8,16"]
    job += ["--frames", "9", *flags]
    run([RENDER, "profile", "scan.raw", *reading, *job, "-o", "p.json"], FOLDER)
    made = json.loads((FOLDER / "p.json").read_text())
    return [
        {
            "volume": sides(variant.size),
            "keeps_box": variant.keeps_box,
            "voxel_bytes": made["voxel_bytes"],
            "image": variant.image,
            "bricks": split["bricks"],
            "slowest_ms": round(numpy.max(split["render_ms"], axis=1).mean(), 3),
            "readback_ms": round(split["readback_ms"], 3),
        }
        for split in made["splits"]
    ]


def main(folder: Path, flags: list[str]) -> None:
    """Measures every scan with these further flags."""
    # One thread is disturbed least by whatever else the machine does.
    os.environ["LP_NUM_THREADS"] = "1"
    rows = []
    for name, scan in SCANS.items():
        stored = (folder / scan.file).read_bytes()
        stored = gzip.decompress(stored) if scan.file.endswith(".gz") else stored
        for variant in VARIANTS:
            own = profile(scan, stored, variant, flags)
            rows += [{"scan": name, "role": scan.role} | row for row in own]
    table = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
    table.writeheader()
    table.writerows(rows)


main(Path(sys.argv[1]), sys.argv[2:])
