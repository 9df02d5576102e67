"""Random made-up renderers, on which the calibration's odds and interval are set.

They are drawn from wide families, so that no odds follow one curve. The other sections score the
calibration; this one is what it may be tuned on. Nothing here was measured but our own profiles.
"""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, exp, log, log2, sqrt
from pathlib import Path
from statistics import mean

import numpy

PROFILES = Path(__file__).parents[3] / "models" / "profiles"

Row = dict[str, str]
# A time or a share of one, from the ranks.
Shape = Callable[[int], float]
# A frame's time, from its render's, its overheads' and the ranks.
Joint = Callable[[float, float, int], float]


@dataclass(frozen=True)
class Study:
    """The runs that a calibration is given, and those that it is asked about."""

    fitted: list[Row]
    asked: list[Row]


@dataclass(frozen=True)
class Design:
    """The node counts of a study."""

    fitted: tuple[int, ...]
    asked: tuple[int, ...]


SMALL_DESIGNS = [
    Design((1, 2, 3, 4), (6, 8, 12, 16, 24, 32)),
    Design((1, 2, 3, 4, 5), (6, 8, 10, 13, 16)),
    Design((1, 2, 4, 8), (10, 12, 16, 24, 32)),
    Design((1, 2, 3, 4, 5, 6, 7, 8), (10, 12, 16, 20, 27, 32)),
    Design((1, 2, 3, 4, 5, 6, 7, 8), (9, 11, 14, 16, 20)),
]
LARGE_DESIGNS = [
    Design((1, 2, 4, 8, 16), (32, 64, 128)),
    Design((1, 2, 3, 4, 6, 8, 12, 16), (20, 32, 50, 64, 100, 128)),
    Design((2, 4, 6, 8, 10, 12, 14, 16), (24, 32, 64, 96, 128)),
]


def log_uniform(draws: random.Random, low: float, high: float) -> float:
    """As likely in any decade."""
    return exp(draws.uniform(log(low), log(high)))


def profiled_render(draws: random.Random) -> Shape:
    """The slowest brick of one of our own profiles, between its counts too."""
    profile = json.loads(draws.choice(sorted(PROFILES.glob("*.json"))).read_text())
    splits = sorted(profile["splits"], key=lambda split: int(split["bricks"]))
    bricks = numpy.log([split["bricks"] for split in splits])
    slowest = numpy.log([mean(map(max, split["render_ms"])) for split in splits])
    return lambda n: exp(numpy.interp(log(n), bricks, slowest) - slowest[0])


def plain_render(draws: random.Random) -> Shape:
    """A power of the ranks, in one case of three with a twist that no term has."""
    power = 1 if draws.random() < 0.3 else draws.uniform(0.55, 1)
    blocks = draws.randint(128, 1024)
    knee = log_uniform(draws, 6, 100)
    twists: list[Shape] = [
        lambda n: (ceil(blocks / n) / blocks) ** power,
        lambda n: (1 + 0.4 / (1 + n / knee)) / n**power,
        lambda n: (1 + 0.06 * sqrt(log(n))) / n**power,
    ]
    return draws.choice(twists) if draws.random() < 1 / 3 else lambda n: n**-power


def overhead(draws: random.Random) -> Shape:
    """One cost beside the render."""
    bump = draws.uniform(0, 0.3)
    knee = log_uniform(draws, 8, 48)
    power = draws.uniform(0.3, 0.8)
    odds_and_shapes: list[tuple[float, Shape]] = [
        (4, lambda n: 1),
        (1, lambda n: n > 1),
        (3, lambda n: 1 - 1 / n),
        (2, lambda n: (1 - 1 / n) * (1 + bump * (n.bit_count() > 1))),
        (2, log2),
        (1, lambda n: n**power - 1),
        (0.5, lambda n: n - 1),
        (1, lambda n: 1 - exp((1 - n) / knee)),
    ]
    odds, shapes = zip(*odds_and_shapes, strict=True)
    return draws.choices(shapes, odds)[0]  # type: ignore[no-any-return]


def measured(draws: random.Random, exact: list[tuple[Row, float]], noise: float) -> list[Row]:
    """Runs of these settings and times. Repeats share a part of their noise."""
    repeats = draws.choice([1, 1, 3, 5])
    rows = []
    for cells, ms in exact:
        setting_ms = ms * draws.lognormvariate(0, 0.5 * noise)
        for _ in range(repeats):
            frame_ms = setting_ms * draws.lognormvariate(0, 0.87 * noise)
            rows.append(cells | {"frame_ms": f"{frame_ms:.3f}", "renderer": "made up"})
    return rows


def settings(nodes: int, scale: int, side: int) -> Row:
    """A run at `scale` times the sides of 1080p, of a cube."""
    cells = {"width": 1920 * scale, "height": 1080 * scale, "nodes": nodes}
    cells |= {f"volume_{axis}": side for axis in "xyz"}
    return {name: str(cell) for name, cell in cells.items()}


def in_turn(render_ms: float, overhead_ms: float, nodes: int) -> float:
    """The overheads follow the render."""
    return render_ms + overhead_ms


def entangled(draws: random.Random, last: int) -> Joint:
    """A frame that is no plain sum. Its knee lies to either side of the `last` fitted count."""
    knee = last * log_uniform(draws, 0.25, 4)
    norm = draws.uniform(1.5, 6)
    share = draws.uniform(0.1, 0.6)
    joints: list[Joint] = [
        # The compositing overlaps the next render.
        lambda render, rest, n: (render**norm + rest**norm) ** (1 / norm),
        # Small bricks do not fill a GPU.
        lambda render, rest, n: render * (1 + (n / knee) ** norm) ** (share / norm) + rest,
        # Small bricks fit a faster memory.
        lambda render, rest, n: render * (1 - share / 2 / (1 + (knee / n) ** norm)) + rest,
        # The network is oversubscribed, gradually or from one count on.
        lambda render, rest, n: render + rest * max(1, n / knee) ** share,
        lambda render, rest, n: render + rest * (1 + share * (n > knee)),
        # The frame waits for the unluckiest rank.
        lambda render, rest, n: (render + rest) * (1 + share / 3 * sqrt(2 * log(n))),
    ]
    return draws.choice(joints)


def ray_caster(
    draws: random.Random,
    render: Shape,
    design: Design,
    shares: tuple[float, float] = (0.15, 1.5),
    joint: Joint = in_turn,
) -> Study:
    """A render that follows the pixels, and up to three overheads.

    On the last fitted count, the overheads over the render lie between the two `shares`.
    """
    last = design.fitted[-1]
    render_ms = log_uniform(draws, 25, 150) / render(last)
    overheads = [overhead(draws) for _ in range(draws.randint(1, 3))]
    all_ms = log_uniform(draws, *shares) * render_ms * render(last)
    sizes_ms = [all_ms / len(overheads) * log_uniform(draws, 0.4, 2) for _ in overheads]
    follow_pixels = [draws.random() < 0.7 for _ in overheads]

    def frame_ms(nodes: int, pixels: int) -> float:
        parts = zip(overheads, sizes_ms, follow_pixels, strict=True)
        overhead_ms = sum(
            ms * shape(nodes) / shape(last) * (pixels if follows else 1)
            for shape, ms, follows in parts
        )
        return joint(pixels * render_ms * render(nodes), overhead_ms, nodes)

    scales = draws.choice([[1], [1], [1, 2]])
    noise = log_uniform(draws, 0.015, 0.06)

    def runs(counts: tuple[int, ...]) -> list[Row]:
        exact = [(settings(n, s, 1024), frame_ms(n, s * s)) for s in scales for n in counts]
        return measured(draws, exact, noise)

    return Study(runs(design.fitted), runs(design.asked))


def streamer(draws: random.Random) -> Study:
    """Bricks are uploaded in every frame: always, or while they outgrow their GPU."""
    first = draws.choice([1, 2, 8, 16])
    has_cliff = draws.random() < 0.4
    steps = (1, 2, 3, 4, 6, 8) if has_cliff else draws.choice([(1, 2), (1, 2, 4), (1, 2, 4, 8)])
    sides = [1024] if len(steps) > 3 else [1024, 2048]
    fits_from = first * draws.uniform(1.2, 7.5) if has_cliff else float("inf")
    render = plain_render(draws)
    upload_ms = log_uniform(draws, 500, 5000)
    render_ms = upload_ms * log_uniform(draws, 0.05, 0.5) / render(first)
    fixed_ms = log_uniform(draws, 10, 100)
    noise = log_uniform(draws, 0.015, 0.06)

    def frame_ms(n: int, side: int) -> float:
        uploads_ms = upload_ms * (side / 1024) ** 3 * first / n if n < fits_from else 0
        return uploads_ms + render_ms * render(n) * side / 1024 + fixed_ms

    def runs(counts: list[int]) -> list[Row]:
        exact = [(settings(n, 1, side), frame_ms(n, side)) for side in sides for n in counts]
        return measured(draws, exact, noise)

    last = first * steps[-1]
    return Study(runs([first * step for step in steps]), runs([2 * last, 3 * last, 4 * last]))


def compositor(draws: random.Random) -> Study:
    """Compositing alone at scale: a level part, one that sparseness shrinks, and one that grows."""
    first = draws.choice([32, 64, 128, 256])
    steps = draws.choice([(1, 2, 4, 8), (1, 2, 4, 8), (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8)])
    further = draws.choice([(12, 16, 32), (16, 32, 64, 128)])
    is_sparse = draws.random() < 0.5
    level_ms = log_uniform(draws, 8, 60)
    shrinking = draws.uniform(0.2, 1.5) if is_sparse else 0
    power = draws.choice([0.2, 0.5, 0.75, 1, 1])
    growing = log_uniform(draws, 0.1, 4) / further[-1] ** power
    noise = log_uniform(draws, 0.015, 0.07)
    cells = {"width": "1920", "height": "1080", "render_mean_ms": "0"}
    cells |= {"sparse": str(is_sparse).lower(), "gather": draws.choice(["true", "false"])}
    cells["scheme"] = draws.choice(["binary-swap", "2-3-swap", "radix-k"])

    def runs(factors: tuple[float, ...]) -> list[Row]:
        shares = {
            round(first * k): 1 + shrinking / k ** (1 / 3) + growing * k**power for k in factors
        }
        exact = [(cells | {"nodes": str(n)}, level_ms * share) for n, share in shares.items()]
        return measured(draws, exact, noise)

    return Study(runs(steps), runs(further))


FAMILIES: dict[str, Callable[[random.Random], Study]] = {
    "our bricks, to 32": lambda draws: ray_caster(
        draws, profiled_render(draws), draws.choice(SMALL_DESIGNS)
    ),
    "power laws, to 32": lambda draws: ray_caster(
        draws, plain_render(draws), draws.choice(SMALL_DESIGNS)
    ),
    "power laws, to 128": lambda draws: ray_caster(
        draws, plain_render(draws), draws.choice(LARGE_DESIGNS)
    ),
    "mostly render, to 128": lambda draws: ray_caster(
        draws, plain_render(draws), draws.choice(LARGE_DESIGNS), shares=(0.04, 0.4)
    ),
    "no plain sum, to 128": lambda draws: ray_caster(
        draws, plain_render(draws), draws.choice(LARGE_DESIGNS), (0.1, 2), entangled(draws, 16)
    ),
    "out of core": streamer,
    "compositing alone": compositor,
}


def studies(family: str, count: int, seed: str) -> list[Study]:
    """The first so many studies of a family. Another seed gives others."""
    return [FAMILIES[family](random.Random(f"{family} {seed} {index}")) for index in range(count)]
