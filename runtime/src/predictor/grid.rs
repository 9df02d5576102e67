//! Predicting with a model that gives the whole frame from sizes alone.

use crate::internal::card::Grid;
use crate::internal::cost::{Case, Constants, Cost};
use crate::internal::features::{self, SIZE_NAMES};
use crate::internal::settled::Settled;
use crate::internal::time::duration;
use crate::prediction::Estimate;
use crate::query::Times;
use crate::{Basis, Error, Load, Prediction, Predictor, Query, Result, Volume, Warning};

/// A model that misses its held-out runs by more than this on average says so with every answer.
const POOR_PERCENT: f64 = 15.0;
/// What each doubling beyond the runs adds to the interval, as a logarithm: the time may double too.
const DOUBT_PER_OCTAVE: f64 = std::f64::consts::LN_2;
/// A side within 7% of a swept one is as good as that.
const AS_SWEPT_OCTAVES: f64 = 0.1;

pub(super) fn volume(query: &Query) -> Result<Volume> {
    let cause = "it has no value, and this model predicts from the volume's size; give --volume";
    query.volume().ok_or_else(|| Error::invalid("volume_x", cause))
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
        let (frame_ms, mut warnings) = (frames[at].clamp(least, most), Vec::new());
        let mut doubt = (card.interval_percent / 100.0).ln_1p();
        for ((input, value), [low, high]) in SIZE_NAMES.into_iter().zip(rows[at]).zip(card.ranges) {
            if !(low..=high).contains(&value) {
                doubt += DOUBT_PER_OCTAVE * (value / value.clamp(low, high)).log2().abs();
                warnings.push(Warning::OutsideRange { input, value, low, high });
            }
        }
        let is_inside = warnings.is_empty();
        let sides = ["image", "volume"].into_iter().zip(features::sides(rows[at])).zip(&card.swept);
        for ((input, side), swept) in sides.filter(|_| is_inside) {
            let octaves =
                swept.iter().map(|own| (side / own).log2().abs()).fold(f64::MAX, f64::min);
            if octaves > AS_SWEPT_OCTAVES {
                doubt += DOUBT_PER_OCTAVE * octaves;
                warnings.push(Warning::Unswept { input });
            }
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
