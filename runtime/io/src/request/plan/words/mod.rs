//! A study in words, for the terminal and for the report.

mod batch;
mod findings;
mod headline;
mod offers;
mod price;
mod warnings;

use framecast::{Basis, Change, Choice, GpuEvidence, Network, Offer, PlannedOffer};
use framecast::{Remedy, Setting, Source, Warning};
use framecast_core::renderer::OUR_RENDERER;

use super::study::Study;
use crate::counts::counted;
use crate::digits::short;
use crate::millis;
use crate::request::assumptions::{Assumptions, Lines, MEASURED};
pub use batch::{cameras, groups, ranged_time, storage, wall_time};
pub use findings::{doubts, findings};
pub use headline::{goal, headline, subject};
pub use offers::{about_others, gpu, gpu_caution, gpu_name, layout, margin, ranking};
pub use price::{amount, mixed_pricing, price, price_list, price_of};
pub use warnings::{gathered, warnings};

/// An interval that reaches this many times the predicted rate has no upper end worth naming.
const UNBOUNDED: f64 = 100.0;

/// As in `16 nodes`.
pub fn nodes(choice: &Choice) -> String {
    counted(choice.nodes(), "node")
}

/// The rate of the slow frames.
pub fn fps(choice: &Choice) -> f64 {
    1e3 / millis(choice.prediction().p95())
}

/// The same over the whole interval, as in `4.10 to 120.3 fps`.
pub fn fps_range(choice: &Choice) -> String {
    let frame = choice.prediction();
    let at_top = 1e3 / millis(choice.p95_high());
    let at_bottom = fps(choice) * frame.mean().div_duration_f64(frame.low());
    match at_bottom < UNBOUNDED * fps(choice) {
        true => format!("{} to {} fps", short(at_top), short(at_bottom)),
        false => format!("{} fps or more", short(at_top)),
    }
}

/// What `choice` achieves: a batch's time, or a frame rate. Far from what was measured that has its
/// range too, and an estimate has only the range.
pub fn speed(choice: &Choice) -> String {
    let frame = choice.prediction();
    // The interval leaves out any doubt about an assumed speed-up, and would look too sure.
    let is_assumed = |warning: &Warning| matches!(warning, Warning::AssumedSpeedup { .. });
    let stands_alone = frame.evidence().is_tested() || frame.warnings().iter().any(is_assumed);
    match choice.batch() {
        Some(time) => ranged_time(time.hours()),
        None if frame.basis() == Basis::Estimated => fps_range(choice),
        None if stands_alone => format!("{} fps", short(fps(choice))),
        None => format!("{} fps ({})", short(fps(choice)), fps_range(choice)),
    }
}

/// A preset's name, or else its latency and rate.
pub fn network(network: Network) -> String {
    let named = Network::PRESETS.iter().find(|(_, preset)| *preset == network);
    named.map_or_else(|| network.to_string(), |(name, _)| (*name).to_owned())
}

/// The renderer that an offer is for, and the device of its render times, where they are known.
pub fn renderer_and_device(offer: &Offer) -> (Option<&str>, Option<&str>) {
    let profiled = offer.job().query().timed_profile().map(|profile| profile.renderer());
    // Only a profile has the version.
    let versioned =
        profiled.filter(|own| offer.renderer().is_some_and(|name| own.starts_with(name)));
    let unnamed = (offer.gpu_evidence() == GpuEvidence::DataSheet).then_some(OUR_RENDERER);
    (versioned.or(offer.renderer()).or(unnamed), offer.measured_device())
}

fn with_scheme(choice: &Choice) -> String {
    match choice.prediction().settings().ranks() {
        1 => nodes(choice),
        _ if choice.prediction().settings().uses_icet() => format!("{} with IceT", nodes(choice)),
        _ => format!("{} with {}", nodes(choice), choice.scheme()),
    }
}

fn change(change: Change) -> String {
    match change {
        Change::Network(link) => format!("a faster link (--network {})", network(link)),
        Change::Pixel(pixel) => format!("a smaller pixel (--pixel {pixel})"),
        Change::Sparse => "skipping empty pixels (--sparse)".to_owned(),
        Change::Image(image) => format!("a smaller image (--image {image})"),
        Change::RankPerGpu(ranks) => {
            format!("a rank for each GPU (--ranks-per-node {ranks} --gpus 1)")
        }
        Change::MoreNodes => "more nodes (--nodes)".to_owned(),
        Change::Storage(rate) => format!("faster storage (--storage-gbps {rate})"),
        other => format!("{other:?}"),
    }
}

/// A change, and the rate that it gives.
pub fn remedy(remedy: &Remedy) -> String {
    let choice = remedy.choice();
    let change = change(remedy.change());
    let place = choice.batch().map_or_else(|| with_scheme(choice), groups);
    format!("{change} gives {} on {place}", speed(choice))
}

/// What is assumed of a GPU that was not measured, and what it would have to do.
pub fn speedup(planned: &PlannedOffer) -> Option<String> {
    let (name, job) = (planned.offer().name(), planned.offer().job());
    let (assumed, break_even) = job.render_speedup().zip(planned.break_even())?;
    let goal = break_even
        .rival()
        .map_or("to meet the target".to_owned(), |rival| format!("to break even with {rival}"));
    let needed = match break_even.speedup() {
        Some(speedup) => format!("it needs {:.2} {goal}", (speedup * 100.0).ceil() / 100.0),
        None => format!("no speed-up is enough {goal}"),
    };
    let profile = job.query().timed_profile();
    let readback = match profile.map(|profile| profile.assumed_readback_rate()) {
        Some(None) => "as profiled".to_owned(),
        Some(Some(rate)) => format!(
            "as it is; the profile does not record it, so it is taken to run at {rate} GB/s"
        ),
        None => {
            "as it is, and so does the part of a frame that the calibration takes for compositing"
                .to_owned()
        }
    };
    Some(format!(
        "{name} has an assumed speed-up of {assumed}, so no count of it is safe; {needed}. Readback stays {readback}."
    ))
}

/// Every setting and default behind `planned`.
pub fn assumed(study: &Study<'_>, planned: &PlannedOffer) -> Lines {
    let Some(shown) = study.shown(planned).map(Choice::prediction) else { return Lines::new() };
    let (offer, candidate) = (planned.offer(), study.candidate(planned));
    let mut assumptions = Assumptions::new(study.flags, offer.predictor())
        .with_cluster_file(candidate.and_then(|own| own.cluster.as_deref()));
    assumptions.see(shown);
    let mut lines = assumptions.lines();
    // That stands among the findings.
    lines.retain(|(topic, _)| *topic != MEASURED);
    let stated =
        candidate.and_then(|own| own.record().scheme).or(study.defaults.record.scheme.clone());
    if shown.basis() == Basis::Calibrated && stated.is_none() {
        let text = "only those of the calibration runs were tried; --scheme asks for another";
        lines.push(("Schemes", text.to_owned()));
    }
    if shown.settings().source(Setting::LinkRate) == Source::Default {
        lines.push(("Network", "none was given, so it is edr".to_owned()));
    }
    lines
}
