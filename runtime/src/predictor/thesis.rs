//! Predicting with a `thesis` model, whose network gives the whole frame.

use super::load_warnings;
use crate::internal::card::Thesis;
use crate::internal::cost::{Case, Constants};
use crate::internal::features::{self, INPUTS, NAMES};
use crate::internal::local::Counter;
use crate::internal::settled::Settled;
use crate::prediction::Estimate;
use crate::{Basis, Bottleneck, Prediction, Predictor, Query, Result, Warning};

/// Where the node count stands among the inputs.
const NODES: usize = 2;

pub(super) fn predict(
    predictor: &Predictor,
    card: &Thesis,
    queries: &[Query],
    counter: &mut Counter,
) -> Result<Vec<Prediction>> {
    let [fewest_nodes, most_nodes] = card.ranges[NODES];
    let (mut cases, mut rows) =
        (Vec::with_capacity(queries.len()), Vec::with_capacity(queries.len()));
    for query in queries {
        let case = Case::of(predictor, query)?;
        let settled = Settled::new(query, case, &Constants::NOMINAL, counter)?;
        let mut inputs = features::inputs(query, &settled.load);
        // Past the trained counts the compositing time is held, and only the render time moves.
        inputs[NODES] = inputs[NODES].clamp(fewest_nodes, most_nodes);
        rows.push(inputs);
        cases.push(settled);
    }
    let frames = predictor.model.run(&rows)?;
    let answers = queries.iter().zip(cases).zip(rows.iter().zip(frames));
    let answer =
        |((query, settled), (inputs, frame_ms)): ((&Query, Settled), (&[f64; INPUTS], f64))| {
            let mut warnings = range_warnings(card, query, &settled);
            warnings.extend(load_warnings(query, &settled));
            warnings.extend(predictor.model.card.poor_warning());
            if query.renderer().is_some_and(|name| name != predictor.model.card.renderer) {
                warnings.push(Warning::OtherRenderer);
            }
            let [least, most] =
                card.composite_range.map(|times| times * card.cluster.exchange_ms(query));
            let slowest = settled.load.histogram.expected_max_ms(inputs[NODES] as u32);
            let composite_ms = (frame_ms - slowest).clamp(least, most);
            // The error is in the compositing, so one share of the whole frame is too little where that dominates.
            let of_frame = (settled.slowest_ms + composite_ms) * card.interval_percent;
            let margin = of_frame.max(composite_ms * card.composite_interval_percent) / 100.0;
            // Latency grows with the nodes, and the compositing that is held knows nothing of that.
            let unseen_ms = match f64::from(query.nodes) > most_nodes {
                true => {
                    2.0 * (settled.cost(&Constants::NOMINAL, true).total_ms(1.0) - composite_ms)
                }
                false => 0.0,
            };
            let is_link = card.cluster.wire_ns() >= card.cluster.blend_ns;
            let cause = if is_link { Bottleneck::Link } else { Bottleneck::Blend };
            Estimate {
                composite_ms,
                margins_ms: [margin, margin + unseen_ms.max(0.0)],
                cause,
                basis: Basis::Trained,
                warnings,
            }
            .finish(settled)
        };
    Ok(answers.map(answer).collect())
}

fn range_warnings(card: &Thesis, query: &Query, settled: &Settled) -> Vec<Warning> {
    /// A bin that passes its trained range by less than this is as good as inside.
    const BIN_SLACK: f64 = 0.05;
    let values = NAMES.into_iter().zip(features::inputs(query, &settled.load));
    let mut warnings: Vec<Warning> = values
        .zip(card.ranges)
        .filter_map(|((input, value), [low, high])| {
            let is_bin = features::BIN_NAMES.contains(&input);
            let slack = if is_bin { BIN_SLACK } else { 0.0 };
            // The ranges are stored with six digits.
            let outside = !(low * 0.99999 - slack..=high * 1.00001 + slack).contains(&value);
            outside.then_some(Warning::OutsideRange { input, value, low, high })
        })
        .collect();
    // A blend's time varies by half from one measurement to the next, and mostly hides behind the link.
    let (known, profiled) = (card.cluster.blend_ns, query.profile().and_then(|p| p.setup.blend_ns));
    if let Some(value) = profiled.filter(|ns| *ns > 2.0 * known && query.nodes > 1) {
        warnings.push(Warning::OutsideRange { input: "blend_ns", value, low: known, high: known });
    }
    warnings
}
