//! Predicting with a model that gives the whole frame from sizes alone.

use crate::internal::card::Grid;
use crate::internal::cost::{Case, Constants, Cost};
use crate::internal::features::{self, SIZE_NAMES, SIZES};
use crate::internal::settled::Settled;
use crate::internal::time::duration;
use crate::prediction::Estimate;
use crate::query::Times;
use crate::{Basis, Error, Load, Prediction, Predictor, Query, Result, Volume, Warning};

/// A model that misses its held-out runs by more than this on average says so with every answer.
const POOR_PERCENT: f64 = 15.0;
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

pub(super) fn predict(
    predictor: &Predictor,
    card: &Grid,
    queries: &[Query],
) -> Result<Vec<Prediction>> {
    let asked = queries.iter().map(|query| Ok((Case::of(predictor, query)?, volume(query)?)));
    let asked = asked.collect::<Result<Vec<_>>>()?;
    let sizes =
        queries.iter().zip(&asked).map(|(query, (_, volume))| features::sizes(query, *volume));
    let rows = Vec::from_iter(sizes);
    let (frames, model) = (predictor.model.run(&rows)?, &predictor.model.card);
    let (idle, [least, most]) = (Load::constant(Default::default())?, card.limits_ms);
    let mut answers = Vec::with_capacity(queries.len());
    for (at, (query, (case, volume))) in queries.iter().zip(asked).enumerate() {
        let (mut frame_ms, mut warnings) = (frames[at].clamp(least, most), Vec::new());
        let mut doubt = (card.interval_percent / 100.0).ln_1p();
        for ((input, value), [low, high]) in SIZE_NAMES.into_iter().zip(rows[at]).zip(card.ranges) {
            if !(low..=high).contains(&value) {
                doubt += DOUBT_PER_OCTAVE * (value / value.clamp(low, high)).log2().abs();
                warnings.push(Warning::OutsideRange { input, value, low, high });
            }
        }
        let (corners, weights): (Vec<_>, Vec<_>) =
            neighbours(card, rows[at], &mut warnings).into_iter().unzip();
        if corners.len() > 1 {
            let times = predictor.model.run(&corners)?.into_iter().map(|ms| ms.clamp(least, most));
            let (held_ms, reach) = between(frame_ms, &Vec::from_iter(times.zip(weights)));
            (frame_ms, doubt) = (held_ms, doubt + reach);
        }
        let (is_held, error_percent) =
            (!(least * 1.001..most / 1.001).contains(&frame_ms), model.held_out_mape_percent);
        let is_other = query.renderer().is_some_and(|name| name != model.renderer);
        let doubts = [
            (is_held, Warning::Implausible),
            (error_percent > POOR_PERCENT, Warning::PoorModel { error_percent }),
            (query.times != Times::Modelled, Warning::IgnoredLoad),
            (is_other, Warning::OtherRenderer),
        ];
        warnings.extend(doubts.into_iter().filter_map(|(holds, warning)| holds.then_some(warning)));

        let cost = Cost::new(&case, &Constants::NOMINAL, true, &idle, 0.0);
        let composite_ms = (cost.total_ms(1.0) * card.composite_factor).min(frame_ms);
        let slowest_ms = frame_ms - composite_ms;
        let slowest_p95_ms = Some(frame_ms * card.p95_factor - composite_ms);
        let load = Load { slowest_p95_ms, ..Load::constant(duration(slowest_ms))? };
        let (cause, basis) = (cost.cause(), Basis::Trained);
        let mut estimate = Estimate { composite_ms, margins_ms: [0.0; 2], cause, basis, warnings };
        estimate.widen(frame_ms, doubt);
        let modelled = Some((volume, [0.0; 3]));
        answers.push(estimate.finish(Settled { case, load, slowest_ms, doubt: 0.0, modelled }));
    }
    Ok(answers)
}
