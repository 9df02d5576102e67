"""What a rank's further GPUs cost its own thread, on the testbed's logical devices.

Each of two nodes draws a cube of fog that fills the picture. All devices are device 0, and their
threads are not counted, since a software device's passes say nothing about a GPU's.
"""

import json
import os
import statistics
from pathlib import Path

from .harness import RENDER, TARGET, Targets, run, scratch, testbed

SIDES = [768, 1536]
GPUS = [2, 4, 8]
FRAMES = 5
# For each further GPU, the predictor's interval reaches twice this, to leave room for the bus.
MOST_BLENDS = 3


def blend_ns(volume: Path) -> float:
    """This machine's time to blend a pixel, as a profile records it."""
    job = ["--image", "64x64", "--nodes", 1, "--frames", 1, "-o", "p.json"]
    run([RENDER, "profile", volume, *job], volume.parent)
    return float(json.loads((volume.parent / "p.json").read_text())["blend_ns"])


def pixel_ns(volume: Path, side: int, gpus: int, merge: str) -> float:
    """The thread's median time in drawing a frame, for each pixel."""
    job = [TARGET / "release/examples/first_send", volume, f"{side}x{side}", FRAMES, gpus, merge]
    frames = run([*testbed(2, mbps=400), "--", *job], volume.parent).splitlines()
    return 1e6 * statistics.median(float(line.split()[0]) for line in frames) / side**2


def main() -> None:
    """Prints the cost of a further GPU, in blends."""
    os.environ["LP_NUM_THREADS"] = "1"
    folder, targets = scratch("merges"), Targets()
    volume = folder / "fog_8x8x8_uint8.raw"
    volume.write_bytes(bytes([200]) * 8**3)
    for side in SIDES:
        blend = statistics.median(blend_ns(volume) for _ in range(3))
        alone = pixel_ns(volume, side, 1, "gpu")
        for merge in ("gpu", "cpu"):
            for gpus in GPUS:
                each = (pixel_ns(volume, side, gpus, merge) - alone) / (gpus - 1)
                case = f"{side}², {gpus} GPUs, --merge {merge} / blend"
                detail = f"{each:.2f} ns a pixel, and a blend {blend:.2f} ns"
                targets.at_most(case, each / blend, MOST_BLENDS, detail)
    targets.finish()


main()
