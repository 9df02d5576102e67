//! What the `general` network is given. The trainer and the predictor both call this.
//!
//! Each input is a share from 0 to 1. None has a unit, and none names the scheme.

use super::cost::{Case, Cost};
use crate::Load;

/// The number of inputs.
pub const INPUTS: usize = 15;

/// The inputs' names.
pub const NAMES: [&str; INPUTS] = [
    "link_share",
    "blend_share",
    "latency_share",
    "gather_share",
    "overlap_share",
    "lead_share",
    "gap_share",
    "per_rank",
    "per_step",
    "fan_in",
    "unevenness",
    "link_sharing",
    "straddling",
    "emptiness",
    "filling",
];

/// The inputs that are of the pattern alone: no rate, time or image size changes them.
pub const PATTERN: std::ops::Range<usize> = 7..14;

/// The inputs for a case with this cost and load, in the order of [`NAMES`].
pub fn inputs(case: &Case, cost: &Cost, load: &Load) -> [f64; INPUTS] {
    let (exchange, stages, ranks) = (&cost.exchange, &cost.stages, f64::from(case.ranks));
    let share = |part: f64, rest: f64| if part > 0.0 { part / (part + rest) } else { 0.0 };
    let whole = cost.shared_ms() + exchange.overlap;
    let of_whole = |part: f64| share(part, whole - part);
    // How long after the second slowest rank the slowest is ready.
    let [last, before] = [1.0, 2.0].map(|j| load.histogram.quantile_ms(1.0 - j / (ranks + 1.0)));
    let mean: f64 = stages.iter().map(|stage| stage.mean).sum();
    let busiest: f64 = stages.iter().map(|stage| stage.sent.max(stage.received)).sum();
    let senders: f64 = stages.iter().map(|stage| stage.mean * f64::from(stage.senders)).sum();
    [
        of_whole(exchange.link),
        of_whole(exchange.cpu),
        of_whole(exchange.latency),
        of_whole(cost.gather.total()),
        of_whole(exchange.overlap),
        share(cost.lead_ms, cost.shared_ms()),
        share(last - before, cost.shared_ms()),
        1.0 / ranks,
        1.0 / stages.len().max(1) as f64,
        share(senders - mean, 2.0 * mean),
        share(busiest - mean, mean),
        1.0 - 1.0 / f64::from(case.ranks_per_node),
        cost.straddling,
        case.active_fraction.map_or(0.0, |_| 1.0 - 1.0 / ranks.cbrt().powi(2)),
        // A volume that fills the image's shorter side is near the eye, and its nearest bricks
        // cover more than their share.
        case.active_fraction
            .map_or(0.0, |active| share(active, case.aspect.min(1.0 / case.aspect))),
    ]
}
