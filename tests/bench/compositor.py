"""Our compositor against IceT, and against what the link allows."""

import itertools
from pathlib import Path

import numpy

from .harness import KNOT, ROOT, TARGET, Command, Targets, run, scratch, shared_memory, testbed

DEFAULT = "2-3-swap"
MBPS = 25
PIXEL_BYTES = {"rgba8": 4, "rgba32f": 16}
# On the testbed both formats are 512 KiB.
TESTBED_IMAGES = {"rgba8": (512, 256), "rgba32f": (256, 128)}


def times(printed: str, kind: str) -> dict[str, float]:
    """The milliseconds of each scheme or strategy."""
    lines = [line.split() for line in printed.splitlines() if line.startswith(kind)]
    return {name: float(ms) for _, name, ms in lines}


def best(by_name: dict[str, float]) -> tuple[float, str]:
    """The least time, and whose it is."""
    return min((ms, name) for name, ms in by_name.items())


def check_same_picture(folder: Path, pixel: str, ranks: int) -> None:
    """Fails unless both sides made one picture. With bytes, IceT rounds down in every blend."""
    kind, scale, limit = (numpy.uint8, 1, ranks) if pixel == "rgba8" else (numpy.float32, 255, 0.01)
    ours, theirs = (
        numpy.fromfile(folder / name, kind).astype(float) * scale
        for name in ("ours.bin", "icet.bin")
    )
    worst = numpy.abs(ours - theirs).max()
    if worst > limit or ours.max() < 100:
        raise SystemExit(f"the pictures differ by {worst}/255, or are empty")


def main() -> None:
    """Runs every case."""
    folder, targets = scratch("compositor"), Targets()
    icet = folder / "icet"
    run([ROOT / "scripts/icet", ROOT / "tests/bench/icet.c", icet], folder)
    for ranks, pixel, density in itertools.product((2, 8, 13), PIXEL_BYTES, ("dense", "sparse")):
        launcher: Command = shared_memory(ranks)
        place, (width, height), frames = "shared memory", (2048, 2048), 21
        if ranks > 2:
            # Both sides spin as they wait, and yield the core when nothing has come.
            launcher = [*testbed(ranks, MBPS), "--", "env", "OMPI_MCA_mpi_yield_when_idle=1"]
            place, (width, height), frames = "testbed", TESTBED_IMAGES[pixel], 5
        example = TARGET / "release/examples/composite"
        printed = run(
            [*launcher, example, KNOT, f"{width}x{height}", pixel, density, frames], folder
        )
        peer = run([*launcher, icet, width, height, PIXEL_BYTES[pixel], frames], folder)
        check_same_picture(folder, pixel, ranks)

        ours = times(printed, "gathered")
        icet_ms, strategy = best(times(peer, "gathered"))
        case = f"{ranks} ranks, {place}, {pixel}, {density}"
        detail = f"{ours[DEFAULT]:.1f} ms, {strategy} {icet_ms:.1f} ms"
        targets.at_most(f"{case} / IceT", ours[DEFAULT] / icet_ms, 1.0, detail)
        if density == "sparse":
            chosen = printed.split("auto ")[1].split()[0]
            detail = f"{chosen}; the fastest was {best(ours)[1]}"
            targets.at_most(f"{case}, auto / IceT", ours[chosen] / icet_ms, 0.8, detail)
        elif ranks > 2:
            # Some rank must take in all but its own share of one image.
            link_ms = (1 - 1 / ranks) * width * height * PIXEL_BYTES[pixel] * 8 / MBPS / 1e3
            ms = times(printed, "parts")[DEFAULT]
            targets.at_most(f"{case}, no gather / link", ms / link_ms, 1.15, f"{ms:.1f} ms")
    targets.finish()


main()
