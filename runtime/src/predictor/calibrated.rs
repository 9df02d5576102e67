//! Answering from all rivals of a calibrated cluster.

use std::sync::OnceLock;

use framecast_core::card::{General, Kind};
use framecast_core::compositor::Correction;
use framecast_core::constants::Constant;
use framecast_core::local::View;

use crate::cluster::size_factors::place;
use crate::cluster::{Fit, Part, Point, Spread, Times, brick_mib, central};
use crate::engine::Model;
use crate::error::{Error, Result};
use crate::evidence::{CalibratedDistance, Frame, Margins};
use crate::profile::ASSUMED_READBACK_RATE;
use crate::resolve::{ResolvedLoad, ResolvedQuery};
use crate::settings::LoadSource;
use crate::warning::Warning;

/// The model whose MLP goes with `fit`, when `model` was given.
///
/// A site's MLP has learnt how the site differs from the nominal one, and so have constants that
/// were fitted without it. Together they would count that twice. And constants that were fitted
/// to the stepwise compositor hold only with that one's MLP.
pub(super) fn correcting_model<'m>(
    fit: &Fit,
    model: &'m Model,
    card: &'m General,
) -> Result<(&'m Model, &'m General)> {
    static PIPELINED: OnceLock<Model> = OnceLock::new();
    static STEPWISE: OnceLock<Model> = OnceLock::new();
    if fit.compositor.correction == Correction::None {
        return Ok((model, card));
    }
    let digest = &model.card.data_sha256;
    if let Some(site_model) = &fit.site_model {
        let cause = "the cluster was calibrated with a site's model, and its constants hold only \
                     with that one; give that model, or calibrate again without it";
        let is_given = !card.is_nominal && site_model == digest;
        return is_given.then_some((model, card)).ok_or_else(|| Error::invalid("model", cause));
    }
    let pipelined = || shipped(&PIPELINED, framecast_models::GENERAL);
    match (fit.compositor.is_pipelined, card.is_nominal) {
        (true, true) => Ok((model, card)),
        (true, false) => pipelined(),
        // A nominal model that is not the shipped one was the user's choice.
        (false, true) if *digest != pipelined()?.0.card.data_sha256 => Ok((model, card)),
        (false, _) => shipped(&STEPWISE, framecast_models::GENERAL_STEPWISE),
    }
}

/// A shipped general model, which is loaded into `slot` when it is first needed.
fn shipped(
    slot: &'static OnceLock<Model>,
    file: &[u8],
) -> Result<(&'static Model, &'static General)> {
    let model = match slot.get() {
        Some(model) => model,
        None => {
            let loaded = Model::load_for_predictor("general", file)?;
            slot.get_or_init(|| loaded)
        }
    };
    let Kind::General(card) = &model.card.kind else { unreachable!("it is a general model") };
    Ok((model, card))
}

/// Gives a load that follows from a volume this slowest render.
fn rescale(load: &mut ResolvedLoad, slowest_ms: f64) -> Result<()> {
    if load.source == LoadSource::Calibration && load.slowest_ms > 0.0 {
        load.times = load.times.scaled(slowest_ms / load.slowest_ms)?;
        load.slowest_ms = slowest_ms;
    }
    Ok(())
}

/// Divides a render that follows from a volume by the query's assumed speed-up, but for its readback.
fn speed_up(resolved: &mut ResolvedQuery<'_>) -> Result<()> {
    let ResolvedQuery { query, settings, compositor, load, .. } = resolved;
    let Some(speedup) = query.calibrated_speedup else { return Ok(()) };
    let view = View::standard(query.needed_volume()?.size(), query.image.size());
    let [.., footprint] =
        view.slowest_work(settings.values.bricks(), &compositor.constants.local())?;
    let readback_ms =
        footprint * f64::from(settings.values.pixel_bytes) / ASSUMED_READBACK_RATE / 1e6;
    // A guess at the readback must not make a slower GPU look faster than it may be.
    let kept_ms = if speedup < 1.0 { 0.0 } else { readback_ms.min(load.slowest_ms) };
    rescale(load, kept_ms + (load.slowest_ms - kept_ms) / speedup)
}

/// `resolved` as the rivals see it. Its load, which has counted only rays, gains the other terms.
pub(super) fn point(fit: &Fit, resolved: &mut ResolvedQuery<'_>) -> Result<Point> {
    let ResolvedQuery { settings, compositor, load, .. } = resolved;
    let Some(volume) = settings.volume.filter(|_| load.source == LoadSource::Calibration) else {
        let renders = load.times.histogram.clone();
        return Ok(Point::timed(settings.values, *compositor, renders, load.slowest_ms));
    };
    let volume = fit.range.typed(volume);
    let log_factor = fit.size_factors.as_ref().map(|own| own.log(place(&settings.values, volume)));
    let factor = log_factor.map_or(1.0, f64::exp);
    let point =
        Point::modelled(settings.values, *compositor, settings.drawn_image(), volume, factor)?;
    rescale(load, point.render_ms(&compositor.constants))?;
    Ok(point)
}

fn rival_times(fit: &Fit, point: &Point, correction: f64) -> Vec<Times> {
    fit.rivals.iter().map(|rival| rival.times(point, correction)).collect()
}

/// The frame's time with the cliff at the end of its gap that spares a brick of this size, and at
/// the other. None unless the size is inside that gap.
fn across_cliff_ms(fit: &Fit, point: &Point, correction: f64, mib: f64) -> Option<[f64; 2]> {
    // The ends are runs' sizes, to the digits that a file keeps.
    const END: f64 = 1.0 + 1e-9;
    let [fitting, spilling] = fit.cliff_gap_mib?;
    let with_cliff_at = |cliff_mib: f64| {
        let moved = fit.rivals.iter().map(|rival| {
            let mut rival = rival.clone();
            rival.constants[Constant::Cliff] = cliff_mib;
            rival.times(point, correction).frame()
        });
        central(&mut Vec::from_iter(moved))
    };
    (fitting * END < mib && mib * END < spilling).then(|| [spilling, fitting].map(with_cliff_at))
}

/// The frame at `point` and its margins, with the MLP's `correction`.
pub(super) fn estimate(
    fit: &Fit,
    resolved: &mut ResolvedQuery<'_>,
    point: &Point,
    correction: f64,
    warnings: &mut Vec<Warning>,
) -> Result<(Frame, Margins)> {
    let part = if point.is_modelled() { Part::Frame } else { Part::Compositing };
    let times = rival_times(fit, point, correction);
    let frame_ms = central(&mut Vec::from_iter(times.iter().map(Times::frame)));
    rescale(&mut resolved.load, Times::render_share(&times) * frame_ms)?;
    let composite_ms = (frame_ms - resolved.load.slowest_ms).max(0.0);
    speed_up(resolved)?;
    let frame = resolved.frame(composite_ms);

    // The spread is taken within the runs, and grows from there. Taken at the query itself, it
    // would narrow wherever two rivals cross.
    let beyond = fit.growth.beyond(part, point, &fit.range)?;
    let nearest = if beyond.nearest.is_none() && correction == 1.0 {
        times
    } else {
        rival_times(fit, beyond.nearest.as_ref().unwrap_or(point), 1.0)
    };
    let within = Spread::of(&mut Vec::from_iter(nearest.iter().map(|own| part.of(own))));
    let volume = resolved.settings.volume.filter(|_| point.is_modelled());
    let volume = volume.map(|volume| fit.range.typed(volume));
    let factors = fit.size_factors.as_ref().zip(volume);
    let distance = CalibratedDistance {
        unswept: factors.map_or(0.0, |(own, volume)| own.margin(place(&point.settings, volume))),
        part,
        spread: within.with(beyond.growth, |within, more| within + more),
        doublings: fit.range.distance(&point.settings, volume, warnings),
        render_share: Times::render_share(&nearest),
    };
    warnings.extend(fit.warning());
    // Its constants do not tell the work on the whole window from that on the reduced image.
    warnings
        .extend(resolved.query.is_interactive.then_some(Warning::Untried { input: "interactive" }));
    // The ranks of one machine share its GPUs or its cores, as those of several do not.
    let is_linked = fit.range.along("link_gbps").is_some();
    if resolved.site().is_some() && !is_linked && point.settings.nodes() > 1 {
        warnings.push(Warning::Untried { input: "nodes" });
    }
    let mut margins = Margins::of_calibration(fit, frame, &distance);
    let mib = volume.map(|volume| brick_mib(volume, &point.settings));
    if let Some(frames_ms) = mib.and_then(|mib| across_cliff_ms(fit, point, correction, mib)) {
        margins = margins.around(frame, frames_ms);
    }
    if fit.knows_compositor || frame.ranks == 1 {
        return Ok((frame, margins));
    }
    warnings.push(Warning::CompositingUndetermined);
    Ok((frame, margins.with_unknown_compositor(frame)))
}
