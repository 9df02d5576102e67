//! Predicting with a model that gives the whole frame from sizes alone.

use crate::internal::card::Grid;
use crate::internal::cost::{Case, Constants, Cost};
use crate::internal::features::{self, SHAPE_NAMES, SIZE_NAMES, SIZES};
use crate::internal::settled::Settled;
use crate::internal::time::duration;
use crate::prediction::Estimate;
use crate::query::Times;
use crate::{Basis, Error, Load, Prediction, Predictor, Query, Result, Volume, Warning};

/// What each doubling beyond the runs adds to the interval, as a logarithm: the time may double too.
const DOUBT_PER_OCTAVE: f64 = std::f64::consts::LN_2;
/// A side within 2% of a swept one is as good as that.
const AS_SWEPT_OCTAVES: f64 = 0.03;

pub(super) fn volume(query: &Query) -> Result<Volume> {
    let cause = "it has no value, and this model predicts from the volume's size; give --volume";
    query.volume().ok_or_else(|| Error::invalid("volume_x", cause))
}

/// The swept sizes on each side of `sizes`, each with its weight in the logarithm.
fn neighbours(
    card: &Grid,
    sizes: [f64; SIZES],
    warnings: &mut Vec<Warning>,
) -> Vec<([f64; SIZES], f64)> {
    let (mut corners, sides) =
        (vec![(sizes, 1.0)], features::sides(sizes).into_iter().zip(&card.swept));
    for ((side, swept), (input, columns)) in sides.zip([("image", 0..2), ("volume", 3..6)]) {
        let octaves = || swept.iter().map(|own| (own / side).log2());
        let below = octaves().filter(|own| *own <= 0.0).reduce(f64::max);
        let above = octaves().filter(|own| *own >= 0.0).reduce(f64::min);
        let is_apart = |(below, above): &(f64, f64)| above.min(-below) > AS_SWEPT_OCTAVES;
        let Some((below, above)) = below.zip(above).filter(is_apart) else { continue };
        let moved = |(mut sizes, weight): ([f64; SIZES], f64), by: f64| {
            sizes[columns.clone()].iter_mut().for_each(|size| *size *= by.exp2());
            (sizes, weight * (1.0 - by.abs() / (above - below)))
        };
        corners = corners
            .into_iter()
            .flat_map(|corner| [moved(corner, below), moved(corner, above)])
            .collect();
        warnings.push(Warning::Unswept { input });
    }
    corners
}

/// The frame time between `corners`, and how far off it may be, as a logarithm.
///
/// A polynomial can swing wildly there. Its `own_ms` stands only if it is between theirs.
fn between(own_ms: f64, corners: &[(f64, f64)]) -> (f64, f64) {
    let times = || corners.iter().map(|(ms, _)| *ms);
    let (least, most) = (times().fold(f64::MAX, f64::min), times().fold(0.0, f64::max));
    let blended = corners.iter().map(|(ms, weight)| ms.powf(*weight)).product();
    let frame_ms = if (least..=most).contains(&own_ms) { own_ms } else { blended };
    (frame_ms, (frame_ms / least).max(most / frame_ms).ln())
}

/// Warns of each size and shape that the runs did not reach, and gives the doublings by which.
fn octaves_outside(card: &Grid, sizes: [f64; SIZES], warnings: &mut Vec<Warning>) -> f64 {
    let shapes = SHAPE_NAMES.into_iter().zip(features::shapes(sizes)).zip(card.shapes);
    let mut total = 0.0;
    for ((input, value), [low, high]) in
        SIZE_NAMES.into_iter().zip(sizes).zip(card.ranges).chain(shapes)
    {
        // The ranges are stored with six digits.
        if !(low * 0.99999..=high * 1.00001).contains(&value) {
            total += (value / value.clamp(low, high)).log2().abs();
            warnings.push(Warning::OutsideRange { input, value, low, high });
        }
    }
    total
}

/// The frame time for `sizes`, where the model gives `own_ms`, and how far off it may be.
fn reckon(
    predictor: &Predictor,
    card: &Grid,
    (sizes, own_ms): ([f64; SIZES], f64),
    warnings: &mut Vec<Warning>,
) -> Result<(f64, f64)> {
    let held = |ms: f64| ms.clamp(card.limits_ms[0], card.limits_ms[1]);
    let mut doubt = DOUBT_PER_OCTAVE * octaves_outside(card, sizes, warnings);
    let (mut frame_ms, edge) = (
        held(own_ms),
        std::array::from_fn(|at| sizes[at].clamp(card.ranges[at][0], card.ranges[at][1])),
    );
    if edge != sizes {
        // Whatever the formula does past the runs may be wrong.
        doubt += (held(predictor.model.run(&[edge])?[0]) / frame_ms).ln().abs();
    }
    let (corners, weights): (Vec<_>, Vec<_>) =
        neighbours(card, sizes, warnings).into_iter().unzip();
    if corners.len() > 1 {
        let times = predictor.model.run(&corners)?.into_iter().map(held);
        let (between_ms, reach) = between(frame_ms, &Vec::from_iter(times.zip(weights)));
        (frame_ms, doubt) = (between_ms, doubt + reach);
    }
    Ok((frame_ms, doubt + (card.interval_percent / 100.0).ln_1p()))
}

pub(super) fn predict(
    predictor: &Predictor,
    card: &Grid,
    queries: &[Query],
) -> Result<Vec<Prediction>> {
    let sizes = queries.iter().map(|query| Ok(features::sizes(query, volume(query)?)));
    let rows = sizes.collect::<Result<Vec<_>>>()?;
    let (frames, model) = (predictor.model.run(&rows)?, &predictor.model.card);
    let (idle, [least, most]) = (Load::constant(Default::default())?, card.limits_ms);
    let answer = |(query, answered): (&Query, ([f64; SIZES], f64))| {
        let (case, mut warnings) = (Case::of(predictor, query)?, Vec::new());
        let (frame_ms, doubt) = reckon(predictor, card, answered, &mut warnings)?;
        let cost = Cost::new(&case, &Constants::NOMINAL, true, &idle, 0.0);
        let cost_ms = cost.total_ms(1.0) * card.composite_factor;
        let is_plausible =
            (cost_ms / 2.0).max(least * 1.001) <= frame_ms && frame_ms < most / 1.001;
        warnings.extend((!is_plausible).then_some(Warning::Implausible));
        warnings.extend(model.poor_warning());
        warnings.extend((query.times != Times::Modelled).then_some(Warning::IgnoredLoad));
        warnings.extend(
            query.renderer().filter(|name| *name != model.renderer).map(|_| Warning::OtherRenderer),
        );

        let composite_ms = cost_ms.min(frame_ms);
        let slowest_ms = frame_ms - composite_ms;
        let slowest_p95_ms = Some(frame_ms * card.p95_factor - composite_ms);
        let load = Load { slowest_p95_ms, ..Load::constant(duration(slowest_ms))? };
        let (margins_ms, cause) = ([0.0, cost_ms - composite_ms], cost.cause());
        let mut estimate =
            Estimate { composite_ms, margins_ms, cause, basis: Basis::Trained, warnings };
        estimate.widen(frame_ms, doubt);
        let modelled = Some((volume(query)?, [0.0; 3]));
        Ok(estimate.finish(Settled { case, load, slowest_ms, doubt: 0.0, modelled }))
    };
    queries.iter().zip(rows.into_iter().zip(frames)).map(answer).collect()
}
