"""Whether `profile --budget` keeps to its time and memory, however large the volume."""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from .harness import RENDER, Targets, scratch

BUDGET_SECONDS = 60
# The side of a cube of bytes, and its node counts.
JOBS = {"100 GB": (4642, "200..400"), "1 TB": (10_000, "2000..4000")}


class Cost(NamedTuple):
    """What one profile took."""

    seconds: float
    gib: float
    seconds_to_progress: float


def profile(folder: Path, side: int, nodes: str) -> Cost:
    """Profiles a sparse file of zeros, in which no ray stops early or skips."""
    volume = folder / f"void_{side}x{side}x{side}_uint8.raw"
    with volume.open("wb") as file:
        file.truncate(side**3)
    command = ["/usr/bin/time", "--format", "%M", str(RENDER), "profile", volume.name]
    command += ["--no-skip", "--nodes", nodes, "--budget", f"{BUDGET_SECONDS}s", "-o", "p.json"]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        lines = [(time.perf_counter() - start, line) for line in process.stderr or []]
    seconds = time.perf_counter() - start
    volume.unlink()
    if process.returncode != 0:
        sys.exit("".join(line for _, line in lines))
    progress = min(at for at, line in lines if line.endswith((" left\n", " so far\n")))
    return Cost(seconds, int(lines[-1][1]) / 2**20, progress)


def describe(path: Path) -> str:
    """What the profile holds."""
    samples = [split["sample"] for split in json.loads(path.read_text())["splits"]]
    timed = sum(sample["timed"] for sample in samples)
    worst = max(sample["log_error"] for sample in samples)
    return f"{len(samples)} counts from {timed} brick frames, log error up to {worst:.2f}"


def main() -> None:
    """Runs both sizes."""
    folder, targets = scratch("budget"), Targets()
    for name, (side, nodes) in JOBS.items():
        cost = profile(folder, side, nodes)
        detail = describe(folder / "p.json")
        targets.at_most(f"{name}: time / budget", cost.seconds / BUDGET_SECONDS, 1.25, detail)
        targets.at_most(f"{name}: GiB of memory", cost.gib, 4)
        targets.at_most(f"{name}: seconds until progress shows", cost.seconds_to_progress, 2)
    targets.finish()


main()
