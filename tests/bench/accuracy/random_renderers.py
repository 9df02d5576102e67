"""Random made-up renderers of the families that the calibration was tuned on, by another seed."""

from pathlib import Path
from statistics import mean, median

from bench.harness import Targets

from .baselines import BASELINES
from .population import FAMILIES, studies
from .trial import Trial, print_table

STUDIES = 40


def amdahl_error(trials: list[Trial]) -> float:
    """The median error of Amdahl's law, at its better setting."""
    methods = BASELINES["Amdahl"].values()
    return min(median(trial.error_of(method(trial)) for trial in trials) for method in methods)


def score(outside: Path, targets: Targets) -> None:
    """Each study counts once."""
    lines = []
    shares_held = []
    for family in FAMILIES:
        drawn = studies(family, STUDIES, "check")
        trials = [Trial.calibrated(study.fitted, study.asked) for study in drawn]
        errors = [trial.error() for trial in trials]
        shares_held.append(mean(map(Trial.coverage, trials)))
        interval = f"{shares_held[-1]:.0f}% in ±{median(map(Trial.half_width, trials)):.0f}%"
        figures = [median(errors), amdahl_error(trials), mean(errors)]
        lines.append([family, *(f"{figure:.1f}%" for figure in figures), interval])
    print_table(["Family", "Median error", "Amdahl's", "Mean error", "Interval holds"], lines)
    targets.at_least("random renderers: interval holds, %", mean(shares_held), 85)
