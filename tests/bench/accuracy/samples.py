"""Samples and stand-ins against full profiles, all timed now. It needs an idle machine.

A shared machine's speed changes in spells. So the truth is each time's median over several full
profiles, and a sample is also replayed on those medians, which leaves the error of sampling alone.
"""

import gzip
import json
import statistics
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from bench.harness import Targets, run

from .trial import FOLDER, PROGRAMS, Floats, column, percent, predict, print_table

NODES = [1, 2, 3, 4, 8, 12, 16, 32]
# A stand-in takes as long as a full profile, so it has fewer counts and frames.
STAND_IN_NODES = [1, 4, 16]
STAND_IN_FRAMES = 10
IMAGE = "256x256"
ROUNDS = 2
REPLAYS = 10
REPLAYED = "A tenth of the time, replayed"
SAMPLED = "A tenth of the time, on the device"
FULL = "One full profile, against another"
QUARTER = "A stand-in at a quarter of the side"
QUARTER_UNSKIPPED = "The same with `--no-skip`"
QUARTER_IN_RANGE = "The same with the data's `--range`"
STAND_INS = [QUARTER, QUARTER_IN_RANGE, QUARTER_UNSKIPPED]
# The most error, in percent, of the ways that have a target.
LIMITS = {REPLAYED: 5, SAMPLED: 5} | dict.fromkeys(STAND_INS, 15)


class Scan(NamedTuple):
    """A volume, and how its voxels are got without the renderer."""

    name: str
    header: str
    data: str
    decode: Callable[[bytes], bytes]
    size: tuple[int, int, int]
    spacing: tuple[float, float, float]
    voxel_type: str


def after_mha_header(content: bytes) -> bytes:
    """The voxels of a compressed MetaImage file."""
    return zlib.decompress(content.split(b"ElementDataFile = LOCAL\n", 1)[1])


LUNG = "metaimage/3DCT_lung_baseline_small.mha"
# No constant of the sampler is sized on these.
SCANS = [
    Scan(
        name="aneurism",
        header="scans/aneurism.nhdr",
        data="scans/aneurism.raw.gz",
        decode=gzip.decompress,
        size=(256, 256, 256),
        spacing=(1, 1, 1),
        voxel_type="uint8",
    ),
    Scan(
        name="walnut",
        header="scans/walnut.dat",
        data="scans/walnut.raw",
        decode=bytes,
        size=(128, 96, 114),
        spacing=(1, 1, 1),
        voxel_type="uint16",
    ),
    Scan(
        name="lung",
        header=LUNG,
        data=LUNG,
        decode=after_mha_header,
        size=(57, 78, 64),
        spacing=(2.732, 2.732, 5),
        voxel_type="int16",
    ),
]


class Comparison(NamedTuple):
    """By node count: the slowest brick's error, whether its interval holds, and that reach."""

    errors: Floats
    holds: Floats
    reaches: Floats


def voxels_of(volumes: Path, scan: Scan) -> NDArray[numpy.integer]:
    """They are indexed by z, y and x."""
    stored = scan.decode((volumes / scan.data).read_bytes())
    return numpy.frombuffer(stored, scan.voxel_type).reshape(scan.size[::-1])


def coarse_level(volumes: Path, scan: Scan, factor: int) -> Path:
    """The means of blocks of voxels, in the scan's box, as a pyramid of levels has them."""
    voxels = voxels_of(volumes, scan)
    padded = numpy.pad(voxels, [(0, -side % factor) for side in voxels.shape], mode="edge")
    blocks = padded.reshape([part for side in padded.shape for part in (side // factor, factor)])
    level = blocks.mean(axis=(1, 3, 5)).round().astype(scan.voxel_type)
    size = level.shape[::-1]
    spacing = numpy.multiply(scan.spacing, scan.size) / size
    header = (
        f"NRRD0004\ntype: {scan.voxel_type}\ndimension: 3\nencoding: raw\nendian: little\n"
        f"sizes: {' '.join(map(str, size))}\nspacings: {' '.join(map(str, spacing))}\n\n"
    )
    path = FOLDER / "level.nrrd"
    path.write_bytes(header.encode() + level.tobytes())
    return path


def profile(volume: Path, nodes: list[int], name: str, *flags: object) -> float:
    """Writes the profile `name`, and returns the seconds of the whole process."""
    # A software device is steadier without threads of its own.
    command = ["env", "LP_NUM_THREADS=0", PROGRAMS / "framecast-render", "profile", volume]
    command += ["--image", IMAGE, "-o", name]
    start = time.perf_counter()
    run([*command, "--nodes", ",".join(map(str, nodes)), *flags], FOLDER)
    return time.perf_counter() - start


def steady(names: list[str], name: str) -> float:
    """Writes the median of each time in these profiles as `name`, and returns their seconds."""
    profiles = [json.loads((FOLDER / own).read_text()) for own in names]
    merged = profiles[0]
    del merged["repeat_log_error"]
    for index, split in enumerate(merged["splits"]):
        times = numpy.array([own["splits"][index]["render_ms"] for own in profiles])
        # The orbit's second turn repeats its first.
        turns = times.reshape(2 * len(profiles), -1, split["bricks"])
        split["render_ms"] = 2 * numpy.median(turns, axis=0).tolist()
    (FOLDER / name).write_text(json.dumps(merged))
    return float(sum(numpy.sum(split["render_ms"]) for split in merged["splits"])) / 1000


def replay(full: str, budget: float, load: float, seed: int) -> str:
    """Samples the times of `full`, and returns the name of the profile that this gives."""
    flags = ["--budget", f"{budget:.3f}s", "--load", f"{load:.3f}s", "--seed", seed]
    sample = run([PROGRAMS / "examples/replay_sample", full, *flags], FOLDER)
    (FOLDER / "replayed.json").write_text(sample)
    return "replayed.json"


def compare(name: str, full: str, nodes: list[int]) -> Comparison:
    """The slowest brick as `framecast predict` has it from the profile `name`, against `full`."""
    asked = [{"nodes": str(count)} for count in nodes]
    said, real = (predict(asked, ["--profile", path]) for path in (name, full))
    said_ms, real_ms = column(said, "render_ms"), column(real, "render_ms")
    # The frame's interval is wider, by the doubt about compositing.
    reach = numpy.array([answer.get("render_log_uncertainty") or 0 for answer in said])
    holds = abs(numpy.log(said_ms / real_ms)) <= reach
    return Comparison(
        percent(said_ms, real_ms), numpy.where(holds, 100.0, 0.0), 100 * numpy.expm1(reach)
    )


def joined(parts: list[Comparison]) -> Comparison:
    """All their counts."""
    return Comparison(*(numpy.concatenate(part) for part in zip(*parts, strict=True)))


def samples(volumes: Path, scan: Scan, targets: Targets) -> dict[str, Comparison]:
    """Profiles one scan in full and within a tenth of that time, in turns."""
    volume, truth = volumes / scan.header, f"{scan.name}.json"
    fulls = [f"{scan.name}-full-{turn}.json" for turn in range(ROUNDS)]
    sampled = [f"{scan.name}-sample-{turn}.json" for turn in range(ROUNDS)]
    seconds, shares = [], []
    for full, sample in zip(fulls, sampled, strict=True):
        seconds.append(profile(volume, NODES, full))
        budget = seconds[-1] / 10
        shares.append(profile(volume, NODES, sample, "--budget", f"{budget:.2f}s") / budget)
    budget = statistics.median(seconds) / 10
    targets.at_most(f"{scan.name}: time / budget", max(shares), 1.25, f"of {budget:.1f} s")

    # All that a full profile spends beside its frames is taken as loading.
    load = max(10 * budget - steady(fulls, truth), 0.01) / len(NODES)
    replays = [compare(replay(truth, budget, load, seed), truth, NODES) for seed in range(REPLAYS)]
    pairs = zip(fulls, fulls[1:] + fulls[:1], strict=True)
    return {
        REPLAYED: joined(replays),
        SAMPLED: joined([compare(name, truth, NODES) for name in sampled]),
        FULL: joined([compare(one, other, NODES) for one, other in pairs]),
    }


def stand_in(volumes: Path, scan: Scan, flags: list[str]) -> Comparison:
    """Profiles one scan and a coarse level that stands for it, in turns."""
    size = "x".join(map(str, scan.size))
    sides = {
        "data": (volumes / scan.header, flags),
        "stand-in": (coarse_level(volumes, scan, 4), [*flags, "--stands-for", size]),
    }
    for turn in range(ROUNDS):
        for side, (volume, own) in sides.items():
            name = f"{side}-{turn}.json"
            profile(volume, STAND_IN_NODES, name, "--frames", STAND_IN_FRAMES, *own)
    for side in sides:
        steady([f"{side}-{turn}.json" for turn in range(ROUNDS)], f"{side}.json")
    return compare("stand-in.json", "data.json", STAND_IN_NODES)


def measure(volumes: Path, scan: Scan, targets: Targets) -> dict[str, Comparison]:
    """Profiles one scan in each way."""
    voxels = voxels_of(volumes, scan)
    flags = {
        QUARTER: [],
        QUARTER_IN_RANGE: [f"--range={voxels.min()}:{voxels.max()}"],
        QUARTER_UNSKIPPED: ["--no-skip"],
    }
    sampled = samples(volumes, scan, targets)
    return sampled | {way: stand_in(volumes, scan, flags[way]) for way in STAND_INS}


def score(outside: Path, targets: Targets) -> None:
    """Prints the table."""
    results = {scan.name: measure(outside / "volumes", scan, targets) for scan in SCANS}
    lines = []
    for way in [REPLAYED, SAMPLED, FULL, *STAND_INS]:
        own = [ways[way] for ways in results.values()]
        errors, holds, reaches = joined(own)
        means = [one.errors.mean() for one in own]
        interval = f"{holds.mean():.0f}% in ±{numpy.median(reaches):.0f}%"
        lines.append([way, *(f"{error:.1f}%" for error in [*means, errors.max()]), interval])
        targets.at_least(f"{way}: % held", holds.mean(), 85)
        if way in LIMITS:
            targets.at_most(f"{way}: % error, worst scan", max(means), LIMITS[way])
    print_table(["Profile", *results, "Worst count", "Interval holds"], lines)
