"""Times the merge of a rank's GPUs' images on logical devices, and prints it as CSV.

usage: python -m bench.merges > models/runs/gpu-merges.csv

All devices are device 0, so they take turns. A software device's own passes say nothing about a
GPU's, but the host's work between them is the same.
"""

import csv
import json
import os
import sys
from statistics import median

from bench.harness import KNOT, RENDER, run, scratch

FOLDER = scratch("merges")
# Long steps keep the ray casting short.
SCENE = [KNOT, "--step", 64, "--no-skip"]
IMAGES = ["1024x1024", "1920x1080", "2048x2048"]
# Each has its image, its GPUs and where they merge.
RUNS = [
    *((image, 2, "gpu") for image in IMAGES),
    *((IMAGES[0], gpus, "gpu") for gpus in (4, 8)),
    *((IMAGES[0], gpus, "cpu") for gpus in (2, 4, 8)),
]


def blend_ns() -> float:
    """This machine's time to blend a pixel, as a profile records it."""
    job = ["--image", "64x64", "--nodes", 1, "--frames", 1]
    run([RENDER, "profile", *SCENE, *job, "-o", "p.json"], FOLDER)
    return float(json.loads((FOLDER / "p.json").read_text())["blend_ns"])


def measure(image: str, gpus: int, merge: str) -> dict[str, object]:
    """The medians over nine frames, for each pixel of the rank's footprint."""
    devices = ["--gpus", gpus, "--device", ",".join("0" * gpus), "--merge", merge]
    job = ["--image", image, "--frames", 9, "--metrics", "m.csv"]
    run([RENDER, "render", *SCENE, *devices, *job], FOLDER)
    rows = list(csv.DictReader((FOLDER / "m.csv").read_text().splitlines()))
    frames = [rows[at : at + gpus] for at in range(0, len(rows), gpus)]
    footprints, readback_ns, host_ns = [], [], []
    for frame in frames:
        # A GPU that neither merges nor delivers runs its shader once for each pixel.
        pixels = min(int(row["gpu_invocations"]) for row in frame)
        readback_ms = float(frame[0]["readback_ms"])
        device_ms = sum(float(row["gpu_merge_ms"]) for row in frame)
        footprints.append(pixels)
        readback_ns.append(1e6 * readback_ms / pixels)
        host_ns.append(1e6 * (readback_ms - device_ms) / pixels)
    # The timestamps of devices that take turns overlap, so several merges cannot be taken out.
    has_host_time = gpus <= 2 or merge == "cpu"
    return {
        "image": image,
        "gpus": gpus,
        "merge": merge,
        "footprint_pixels": median(footprints),
        "readback_ns": round(median(readback_ns), 3),
        "host_ns": round(median(host_ns), 3) if has_host_time else None,
        "blend_ns": blend_ns(),
    }


def main() -> None:
    """Measures every run."""
    os.environ["LP_NUM_THREADS"] = "1"
    rows = [measure(*one) for one in RUNS]
    table = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
    table.writeheader()
    table.writerows(rows)


main()
