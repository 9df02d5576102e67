"""Real pvbatch on the testbed, as a profile from one process and the link's rate predict it."""

from pathlib import Path

from bench.harness import ROOT, Targets, rows

from .trial import Row, Trial, column, percent, predict, print_table

RUNS = ROOT / "models/runs/paraview"
# All that the program is told of a run, beside the profile.
STATED = ("nodes", "latency_us", "link_gbps")
# The testbed's links are either far below this rate, or far above.
SLOW_GBPS = 0.05


def from_profile(run: Row) -> Trial:
    """One run, as someone with no cluster would predict it."""
    profile = RUNS / f"{run['data']}-{run['width']}x{run['height']}.json"
    query = {name: run[name] for name in STATED}
    return Trial([], [run], predict([query], ["--profile", profile]))


def trial(name: str) -> Trial:
    """One set of runs."""
    return Trial.pooled([from_profile(run) for run in rows(RUNS / f"{name}.csv")])


def print_runs(runs: Trial) -> None:
    """Each run beside its prediction."""
    lines = [
        [
            run["data"],
            f"{run['width']}x{run['height']}",
            run["nodes"],
            f"{1000 * float(run['link_gbps']):.0f}",
            f"{float(run['frame_ms']):.0f}",
            f"{answer['predicted_ms']:.0f}",
            f"{100 * (answer['predicted_ms'] / float(run['frame_ms']) - 1):+.1f}%",
            f"{answer['low_ms']:.0f} to {answer['high_ms']:.0f}",
            f"{float(run['render_slowest_ms']) / answer['render_ms']:.2f}",
        ]
        for run, answer in zip(runs.rows, runs.answers, strict=True)
    ]
    header = ["Data", "Image", "Nodes", "Mb/s", "Wall clock, ms", "Predicted", "Error", "Interval"]
    print_table([*header, "Slowest brick, job over profile"], lines)


def score(outside: Path, targets: Targets) -> None:
    """The held-out runs have the targets. The others were looked at while the code was written."""
    print("Development runs:\n")
    print_runs(trial("development"))
    print("Two of them with ranks that spin as they wait, on too few cores:\n")
    print_runs(trial("spinning"))
    held_out = trial("held-out")
    print("Held-out runs:\n")
    print_runs(held_out)
    is_slow = column(held_out.rows, "link_gbps") < SLOW_GBPS
    for name, keep in [("rendering", ~is_slow), ("the link", is_slow)]:
        runs = held_out.only(list(keep))
        wall_clock = column(runs.rows, "frame_ms")
        worst = percent(runs.said("predicted_ms"), wall_clock).max()
        with_own_render = column(runs.rows, "render_slowest_ms") + runs.said("composite_ms")
        rest = percent(with_own_render, wall_clock).mean()
        detail = f"{len(runs.rows)} runs, the worst {worst:.1f}%; {rest:.1f}% with the job's render"
        targets.at_most(f"ParaView, bound by {name}: error, %", runs.error(), 10, detail)
    targets.at_least("ParaView: interval holds, %", held_out.coverage(), 85)
    targets.at_most("ParaView: widest interval, ±%", held_out.half_widths().max(), 30)
