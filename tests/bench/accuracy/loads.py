"""The slowest brick from `min:mean:max` alone, and slow frames.

It fits the constants of runtime/core/src/brick_shape.rs, and of bricks.rs and jitter.rs in
runtime/src/evidence/, to training data. It then scores the program on other data.
"""

import json
from pathlib import Path

import numpy

from bench.harness import ROOT, Targets

from .testbed import TESTS, TRAINING, runs
from .trial import Floats, Row, Trial, column, percent, predict, print_table

PROFILES = ROOT / "models/profiles"
TRAINING_SCANS = ["fuel", "hydrogen", "knot", "neghip", "nucleon", "silicium"]
TEST_PROFILES = {
    "Aneurism, lavapipe": "aneurism.json",
    "Aneurism, H200": "h200/*.json",
    "Walnut, lavapipe": "walnut*.json",
    "Iron protein, lavapipe": "iron-protein*.json",
    "Aneurism, skipping": "skipping/aneurism.json",
    "Walnut, skipping": "skipping/walnut.json",
    "Iron protein, skipping": "skipping/iron-protein.json",
}
# With these cells, a frame is its slowest render.
NO_COMPOSITING = {"width": "1", "height": "1", "latency_us": "0"}


def splits(pattern: str) -> list[Row]:
    """Each split of these profiles into several bricks, as a run that does not composite."""
    found = []
    for path in sorted(PROFILES.glob(pattern)):
        for split in json.loads(path.read_text())["splits"]:
            times = numpy.array(split["render_ms"])
            slowest = times.max(axis=1)
            cells = {
                "nodes": split["bricks"],
                "render_min_ms": times.min(),
                "render_mean_ms": times.mean(),
                "render_max_ms": times.max(),
                "frame_ms": slowest.mean(),
                "frame_p95_ms": numpy.percentile(slowest, 95, method="hazen"),
            }
            found.append(NO_COMPOSITING | {name: str(cell) for name, cell in cells.items()})
    return [row for row in found if row["nodes"] != "1"]


def above_mean(some: list[Row], name: str) -> Floats:
    """The logarithm of a column over the mean render time."""
    return numpy.log(column(some, name) / column(some, "render_mean_ms"))


def shares(some: list[Row], offset: float, per_skew: float) -> Floats:
    """Where the formula puts each slowest brick, from the mean at 0 to the longest time at 1."""
    log_ranks = numpy.log(column(some, "nodes"))
    return log_ranks / (log_ranks + offset + per_skew * above_mean(some, "render_max_ms"))


def fit_shape(some: list[Row]) -> tuple[float, float]:
    """The formula's two constants, by least squares on the slowest brick's logarithm."""
    skew, slowest = above_mean(some, "render_max_ms"), above_mean(some, "frame_ms")
    log_ranks = numpy.log(column(some, "nodes"))
    steps = numpy.arange(0, 2, 0.01)
    divisors = log_ranks + steps[:, None, None] + steps[None, :, None] * skew
    squares = ((skew * log_ranks / divisors - slowest) ** 2).sum(axis=2)
    offset, per_skew = numpy.unravel_index(squares.argmin(), squares.shape)
    return float(steps[offset]), float(steps[per_skew])


def shape_constants() -> dict[str, float]:
    """Those of the formula, and of its interval from leaving out one scan at a time."""
    scans = {scan: splits(f"{scan}*.json") for scan in TRAINING_SCANS}
    misses: list[float] = []
    for scan, own in scans.items():
        others = [row for other in scans if other != scan for row in scans[other]]
        real = above_mean(own, "frame_ms") / above_mean(own, "render_max_ms")
        misses.extend(real - shares(own, *fit_shape(others)))
    pooled = [row for own in scans.values() for row in own]
    offset, per_skew = fit_shape(pooled)
    skew = above_mean(pooled, "render_max_ms")
    return {
        "OFFSET": offset,
        "PER_SKEW": per_skew,
        "P95_SHARE": float(above_mean(pooled, "frame_p95_ms") @ skew / (skew @ skew)),
        "SHARE_BELOW": -float(numpy.percentile(misses, 5)),
        "SHARE_ABOVE": float(numpy.percentile(misses, 95)),
    }


def render_jitter(some: list[Row]) -> Floats:
    """How far the program puts the slowest render's p95 above its mean."""
    answers = predict([row | NO_COMPOSITING for row in some], [])
    return column(answers, "p95_ms") - column(answers, "predicted_ms")


def fit_jitter(is_sparse: bool) -> float:
    """The compositing's jitter as a share of it, by least squares on the training runs."""
    measured = [row for row in runs(TRAINING) if row["origin"] == "testbed" and row["nodes"] != "1"]
    some = [row for row in measured if (row["sparse"] == "true") == is_sparse]
    frame = column(some, "frame_ms")
    composite = frame - column(some, "render_slowest_ms")
    steps = numpy.arange(0, 0.5, 0.01)
    p95 = frame + numpy.hypot(render_jitter(some), steps[:, None] * composite)
    return float(steps[((p95 / column(some, "frame_p95_ms") - 1) ** 2).sum(axis=1).argmin()])


def bias(predicted: Floats, measured: Floats) -> float:
    """The mean signed error, in percent."""
    return 100 * float((predicted / measured - 1).mean())


def mean_bias(trial: Trial) -> float:
    """That of the mean frame time."""
    return bias(trial.said("predicted_ms"), column(trial.rows, "frame_ms"))


def score_shape(targets: Targets) -> None:
    """Scans that nothing was fitted to, asked about with three times alone."""
    asked = {name: splits(pattern) for name, pattern in TEST_PROFILES.items()}
    trials = {name: Trial([], own, predict(own, [])) for name, own in asked.items()}
    pooled = Trial.pooled(list(trials.values()))
    trials["**All of these**"] = pooled
    lines: list[list[object]] = [
        [name, len(own.rows), f"{mean_bias(own):+.1f}%", f"{own.error():.1f}%", own.interval()]
        for name, own in trials.items()
    ]
    print_table(["Slowest brick of", "Count", "Bias", "Error", "Interval holds"], lines)
    targets.within("min:mean:max: bias of the slowest brick, %", mean_bias(pooled), -4, 4)
    targets.within("min:mean:max: interval holds, %", pooled.coverage(), 85, 95)
    print()


def score_slow_frames() -> None:
    """The testbed's test runs, with and without the compositing's jitter."""
    groups = {
        "Dense": [row for row in runs(TESTS) if row["sparse"] == "false"],
        "Sparse": [row for row in runs(TESTS) if row["sparse"] == "true"],
        "Dense, over 72 frames": runs("test-p95"),
    }
    lines: list[list[object]] = []
    for name, own in groups.items():
        trial = Trial([], own, predict(own, []))
        measured = column(own, "frame_p95_ms")
        guesses = [trial.said("p95_ms"), trial.said("predicted_ms") + render_jitter(own)]
        scores = [f"{bias(p, measured):+.1f}%, {percent(p, measured).mean():.1f}%" for p in guesses]
        lines.append([name, len(own), *scores])
    print_table(["p95 of", "Count", "Bias and error", "Without the compositing's jitter"], lines)


def score(outside: Path, targets: Targets) -> None:
    """The constants, and then the program's errors."""
    jitters = {"DENSE_JITTER": fit_jitter(False), "SPARSE_JITTER": fit_jitter(True)}
    constants = shape_constants() | jitters
    print_table(["Constant", "Fitted"], [[name, f"{own:.2f}"] for name, own in constants.items()])
    score_shape(targets)
    score_slow_frames()
