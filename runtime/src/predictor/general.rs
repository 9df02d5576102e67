//! Predicting with a `general` model: arithmetic carries the scale, and the MLP corrects it.

use framecast_core::card::General;
use framecast_core::compositor::Knowledge;
use framecast_core::cost::Cost;
use framecast_core::mlp_inputs::{self, INPUTS};

use super::calibrated;
use super::ordering::{Bounds, Variants};
use crate::cluster::Cluster;
use crate::engine::Model;
use crate::error::Result;
use crate::evidence::{Frame, Margins};
use crate::gpu::Gpu;
use crate::prediction::{Basis, Bottleneck, Estimate, Prediction};
use crate::resolve::ResolvedQuery;
use crate::settings::LoadSource;
use crate::warning::Warning;

/// An input that passes its trained range by less than this is as good as inside.
const INPUT_SLACK: f64 = 0.1;

/// The MLP's factor on the cost for each row of inputs, faded towards 1 where it is not trusted.
pub(crate) fn corrections(
    model: &Model,
    card: &General,
    rows: &[[f64; INPUTS]],
) -> Result<Vec<f64>> {
    let trusted = |(factor, inputs): (f64, _)| match card.trust(inputs) {
        1.0 => factor.max(0.0),
        trust => factor.max(0.0).powf(trust),
    };
    Ok(model.run(rows)?.into_iter().zip(rows).map(trusted).collect())
}

/// What is known of a query before the MLP has answered.
struct Pending {
    cost: Cost,
    /// Its own row among the MLP's inputs, if the MLP's factor applies to it.
    row: Option<usize>,
    bounds: Option<Bounds>,
}

pub(super) fn predict(
    model: &Model,
    card: &General,
    cluster: Option<&Cluster>,
    mut queries: Vec<ResolvedQuery<'_>>,
) -> Result<Vec<Prediction>> {
    let fit = cluster.and_then(|cluster| cluster.fit.as_ref());
    let (model, card) =
        fit.map_or(Ok((model, card)), |fit| calibrated::correcting_model(fit, model, card))?;
    let points = queries.iter_mut().filter_map(|query| Some(calibrated::point(fit?, query)));
    let points = points.collect::<Result<Vec<_>>>()?;
    // A site's model and a calibration were fitted to the MLP's factors as they are.
    let is_bounded = card.is_nominal && fit.is_none();
    let mut variants = Variants::for_queries(queries.len());
    let prepare = |(at, resolved): (usize, &ResolvedQuery<'_>)| {
        let (settings, load) = (&resolved.settings.values, &resolved.load);
        let renders = &load.times.histogram;
        let cost = Cost::new(settings, &resolved.compositor, renders, load.slowest_ms);
        let inputs = || match points.get(at).zip(cluster) {
            Some((point, cluster)) => point.mlp_inputs(&cluster.settings),
            None => mlp_inputs::inputs(settings, &cost, renders),
        };
        let row = resolved.compositor.is_corrected(settings).then(|| variants.add(inputs(), &cost));
        let bounds = is_bounded.then(|| variants.add_bounds(resolved, &cost));
        Pending { cost, row, bounds }
    };
    let pending = Vec::from_iter(queries.iter().enumerate().map(prepare));
    let factors = corrections(model, card, &variants.inputs)?;
    let mut predictions = Vec::with_capacity(queries.len());
    for (at, mut resolved) in queries.into_iter().enumerate() {
        let Pending { cost, row, bounds } = &pending[at];
        let inputs = row.map(|row| &variants.inputs[row]);
        let mut correction = row.map_or(1.0, |row| factors[row]);
        if let Some(bounds) = bounds {
            correction = variants.bounded(correction, cost, bounds, &factors);
        }
        let mut warnings = resolved.load_warnings();
        if let Some(inputs) = inputs {
            add_input_warnings(card, inputs, &mut warnings);
            warnings.extend(Warning::of_model(&model.card));
        }
        let (basis, (frame, mut margins)) = match fit {
            Some(fit) => {
                let point = &points[at];
                let estimate =
                    calibrated::estimate(fit, &mut resolved, point, correction, &mut warnings)?;
                (Basis::Calibrated, estimate)
            }
            None => {
                let basis = if card.is_nominal { Basis::Nominal } else { Basis::Trained };
                let frame = resolved.frame(cost.total_ms(correction));
                (basis, (frame, uncalibrated(card, &resolved, frame, cost, &mut warnings)))
            }
        };
        if let Some(inputs) = inputs {
            margins = margins.with_trust(frame, card.trust(inputs));
        }
        warnings.extend(cluster.and_then(|cluster| mismatch(&resolved, cluster, model)));
        let cause = Bottleneck::of_compositing(cost);
        predictions
            .push(Prediction::new(resolved, Estimate { frame, margins, cause, basis, warnings }));
    }
    Ok(predictions)
}

fn add_input_warnings(card: &General, inputs: &[f64; INPUTS], warnings: &mut Vec<Warning>) {
    for (at, (&value, &[low, high])) in inputs.iter().zip(&card.ranges).enumerate() {
        if !(low - INPUT_SLACK..=high + INPUT_SLACK).contains(&value) {
            let input = mlp_inputs::names()[at];
            warnings.push(Warning::OutsideRange { input, value, low, high });
        }
    }
}

fn uncalibrated(
    card: &General,
    resolved: &ResolvedQuery<'_>,
    frame: Frame,
    cost: &Cost,
    warnings: &mut Vec<Warning>,
) -> Margins {
    if frame.ranks > card.most_ranks {
        let [value, high] = [frame.ranks, card.most_ranks].map(f64::from);
        warnings.push(Warning::OutsideRange { input: "ranks", value, low: 1.0, high });
    } else if frame.ranks > card.measured_ranks {
        warnings.push(Warning::Simulated { measured_ranks: card.measured_ranks });
    }
    let is_sparse = resolved.settings.active_fraction().is_some();
    let merge_ms = cost.own_ms - resolved.settings.window_ms();
    // A cost that is only assumed gets a margin of its own.
    let composite_ms = frame.composite_ms - resolved.settings.assumed_window_ms();
    let margins = Margins::of_general(card, Frame { composite_ms, ..frame }, is_sparse, merge_ms);
    let margins = margins.with_paraview(resolved, frame, cost, warnings);
    if resolved.compositor.knowledge == Knowledge::Measured || frame.ranks == 1 {
        return margins;
    }
    warnings.push(Warning::OtherRenderer);
    // The other ranks' lead hides next to nothing of a compositor that is many times slower.
    let together = cost.without_lead(&resolved.settings.values, &resolved.compositor);
    margins.with_unknown_compositor(resolved.frame(together.total_ms(1.0)))
}

/// Whether the render times are of another renderer or device than the cluster's runs.
fn mismatch(resolved: &ResolvedQuery<'_>, cluster: &Cluster, model: &Model) -> Option<Warning> {
    let query = resolved.query;
    let is_only_named = resolved.load.source == LoadSource::Calibration;
    let device = query.timed_profile().map(|profile| profile.device());
    // Runs that name no renderer are not of the model's own.
    let is_models_own = query.renderer() == Some(&model.card.renderer);
    let unnamed = (is_models_own && cluster.fit.is_some()).then_some("another renderer");
    let pairs = [
        ("renderer", query.renderer(), cluster.renderer().or(unnamed)),
        ("device", device, cluster.device()),
    ];
    let is_same = |a: &str, b: &str| {
        a.eq_ignore_ascii_case(b) || Gpu::of_device(a).is_some_and(|a| Some(a) == Gpu::of_device(b))
    };
    pairs.into_iter().find_map(|(input, times, cluster)| {
        let (times, cluster) = times.zip(cluster).filter(|(a, b)| !is_same(a, b))?;
        let [times, cluster] = [times, cluster].map(str::to_owned);
        Some(Warning::Mismatch { input, times, cluster, is_only_named })
    })
}
