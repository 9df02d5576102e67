"""Our own compositor: the committed runs of the testbed, of shared memory and of SimGrid."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy

from bench.harness import ROOT, Targets, rows

from .links import bytes_over_rate
from .trial import Row, Trial, calibrate, column, percent, predict, print_table, train, without

RUNS = ROOT / "models/runs/general"
TRAINING = (
    "link stated blend latency latency-link sparse skipping gpus-2 gpus-4 gpus-8 "
    "shared-2 shared-3 shared-4 handshake large large-fans large-shared"
)
TESTS = "test-link test-blend test-latency test-shared test-skipping test-p95"


def runs(names: str) -> list[Row]:
    """The rows of these sweeps."""
    return [row | {"sweep": name} for name in names.split() for row in rows(RUNS / f"{name}.csv")]


def shipped(model: list[object]) -> Trial:
    """New loads and link rates."""
    return Trial([], runs(TESTS), predict(runs(TESTS), model))


def slow_frames(model: list[object]) -> Trial:
    """The runs that are long enough to have a p95."""
    return Trial([], runs("test-p95"), predict(runs("test-p95"), model))


def several_gpus(model: list[object]) -> Trial:
    """Ranks that really render on three logical devices each."""
    return Trial([], runs("test-gpus"), predict(runs("test-gpus"), model))


def calibrated(model: list[object]) -> Trial:
    """From up to 4 nodes to 33, on other links."""
    fitted, asked = runs("calibration"), runs("calibration-quarter calibration-twice")
    return Trial(fitted, asked, predict(asked, calibrate(fitted, *model)))


def from_profile(name: str, asked: list[Row], profile: str, *flags: object) -> Trial:
    """Runs as a profile and `doctor` predict them: their own figures for either are taken away."""
    doctor = json.loads((RUNS / f"{name}-doctor.json").read_text())
    network = f"{doctor['latency_us']}us,{doctor['link_gbps']}Gb/s"
    stated: list[object] = ["--profile", RUNS / profile, "--network", network, *flags]
    hidden = ("render_m", "bin", "blend_ns", "latency_us", "link_gbps", "memory_gbps", "active")
    return Trial([], asked, predict(without(asked, *hidden), stated))


def shared_memory(model: list[object]) -> Trial:
    """Two ranks of one machine. They stall for a millisecond, and the profile gives the blend."""
    name = "test-memory"
    return from_profile(name, runs(name), "test-memory-64.json", "--render-ms", 1, *model)


def rendering(model: list[object]) -> Trial:
    """Two nodes that really render, on two rates."""
    return Trial.pooled(
        [
            from_profile(row["sweep"], [row], f"{row['sweep']}-{row['width']}.json", *model)
            for row in runs("test-render test-render-slow")
        ]
    )


def replays(model: list[object]) -> Trial:
    """3 to 33 nodes that replay a profile."""
    return from_profile("test-replay", runs("test-replay"), "../../profiles/aneurism.json", *model)


@dataclass
class Part:
    """What is scored of a frame: a key of the answers against a column of the runs."""

    key: str = "predicted_ms"
    measured: str = "frame_ms"
    has_render: bool = True

    def errors(self, trial: Trial, formula: Trial) -> list[float]:
        """Those of framecast, of its formula alone, and of bytes over rate in place of its
        compositing. All three have the same render times."""
        link = bytes_over_rate(trial.rows, trial.answers)
        by_hand = trial.said(self.key) - trial.said("composite_ms") + link
        measured = column(trial.rows, self.measured)
        if not self.has_render:
            measured -= column(trial.rows, "render_slowest_ms")
        guesses = [trial.said(self.key), formula.said(self.key), by_hand]
        return [float(percent(guess, measured).mean()) for guess in guesses]


FRAME = Part()
COMPOSITING = Part("composite_ms", has_render=False)
P95 = Part("p95_ms", "frame_p95_ms")
# Each line's name, runs, part of the frame, and largest error in percent.
LINES = [
    ("New loads and link rates", shipped, FRAME, 5),
    ("Their compositing alone", shipped, COMPOSITING, 10),
    ("Their p95 over 72 frames", slow_frames, P95, 10),
    ("Three logical devices a rank, really rendering", several_gpus, FRAME, 8),
    ("Calibrated up to 4 nodes; 33 on other links", calibrated, FRAME, 10),
    ("A profile; real rendering on 2 nodes", rendering, FRAME, 8),
    ("A profile; replays on 3 to 33 nodes", replays, FRAME, 8),
    ("Shared memory: compositing on 2 ranks", shared_memory, COMPOSITING, 15),
]


def print_simgrid() -> None:
    """SimGrid against the testbed on the same points, by their predicted bottleneck."""
    names = ["stated", "latency", "shared-4"]
    real, simulated = runs(" ".join(names)), runs(" ".join(f"simulated-{name}" for name in names))
    regimes = numpy.array([answer["bottleneck"] for answer in predict(real, [])])
    frames = [column(some, "frame_ms") for some in (simulated, real)]
    composites = [frame - column(real, "render_slowest_ms") for frame in frames]
    lines: list[list[object]] = []
    for regime in ["render", "link", "latency", "blend"]:
        at = regimes == regime
        frame, composite = (percent(a[at], b[at]).mean() for a, b in (frames, composites))
        ratio = numpy.median(composites[0][at] / composites[1][at])
        lines.append([regime, at.sum(), f"{frame:.1f}%", f"{composite:.1f}%", f"{ratio:.2f}"])
    print_table(["Bound by", "Points", "Frame", "Compositing", "SimGrid over testbed"], lines)


def score(outside: Path, targets: Targets) -> None:
    """The shipped model, beside one whose MLP is untrained and so corrects nothing."""
    untrained = train(runs(TRAINING), "untrained.onnx", "--steps", 0)
    lines: list[list[object]] = []
    for name, trial_of, part, most_error in LINES:
        trial = trial_of([])
        error, formula, by_hand = part.errors(trial, trial_of(untrained))
        errors = [f"**{error:.1f}%**", f"{formula:.1f}%", f"{by_hand:.1f}%"]
        lines.append([name, len(trial.rows), *errors, trial.interval() if part is FRAME else ""])
        targets.at_most(f"{name}: error, %", error, most_error)
    trial = shipped([])
    predicted, measured = trial.said("predicted_ms"), column(trial.rows, "frame_ms")
    r2 = 1 - ((predicted - measured) ** 2).mean() / measured.var()
    targets.at_least("testbed: R²", r2, 0.99)
    targets.at_most("testbed: worst run, %", percent(predicted, measured).max(), 20)
    targets.within("testbed: interval holds, %", trial.coverage(), 85, 95)
    print()
    header = ["Runs", "Count", "framecast", "Without the MLP", "Render + bytes / rate"]
    print_table([*header, "Interval holds"], lines)
    print_simgrid()
