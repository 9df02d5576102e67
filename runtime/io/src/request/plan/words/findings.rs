//! What a plan found, topic by topic.

use framecast::{Axis, Bottleneck, Choice, GpuEvidence, Plan, PlannedOffer, Verdict};

use super::headline::{at_cost, of_name};
use super::{batch, fps, fps_range, gpu_caution, layout, margin, nodes, remedy};
use super::{renderer_and_device, with_scheme};
use crate::counts::{counted, show_counts};
use crate::digits::{ms, short};
use crate::millis;
use crate::request::assumptions::{Lines, MEASURED};
use crate::request::frames;
use crate::request::memory::Memory;
use crate::request::plan::measure;
use crate::request::plan::study::Study;

/// A longer list of node counts is cut off.
const LONGEST_LIST: usize = 60;

fn counts<'c>(choices: impl Iterator<Item = &'c Choice>) -> String {
    let list = show_counts(&Vec::from_iter(choices.map(Choice::nodes)));
    match list.get(..LONGEST_LIST).and_then(|start| start.rsplit_once(',')) {
        Some((start, _)) => format!("{start} and others"),
        None => list,
    }
}

fn bottleneck(choice: &Choice) -> String {
    let prediction = choice.prediction();
    let kind = prediction.bottleneck();
    let cause = match kind {
        Bottleneck::Render => "waiting for the slowest brick",
        Bottleneck::Link => "moving pixels between nodes",
        Bottleneck::Latency => "waiting for messages to start",
        _ if prediction.settings().uses_icet() => "each node's own work on the image's pixels",
        _ => "blending pixels on the CPUs",
    };
    let (render, composite) = (ms(prediction.render()), ms(prediction.composite()));
    format!(
        "{kind}, that is {cause}; a frame renders for {render} ms and composites for {composite}"
    )
}

fn memory(planned: &PlannedOffer) -> String {
    let job = planned.offer().job();
    let floor = planned.plan().memory_floor();
    let Some(volume) = job.query().volume() else {
        return "not checked, since the volume's size is not known".to_owned();
    };
    let size = Memory(volume.voxels().saturating_mul(volume.voxel_bytes().into()));
    let size = format!("{size}, at {} a voxel", counted(volume.voxel_bytes(), "byte"));
    let least = format!("at least {} for {size}", counted(floor, "node"));
    match planned.offer().gpu_memory().map(Memory) {
        Some(gpu) => format!("{least}, in nine tenths of each GPU's {gpu}"),
        None if floor > 1 => format!("{least}: larger bricks did not fit the profiled device"),
        None => format!("the volume has {size}; give --gpu or --gpu-memory to check that it fits"),
    }
}

/// Each reason why the fewest nodes of `planned` are not safe. There is none if they are.
pub fn doubts(planned: &PlannedOffer) -> Vec<String> {
    let plan = planned.plan();
    let Some(fewest) = plan.fewest().filter(|fewest| Some(*fewest) != plan.safe()) else {
        return Vec::new();
    };
    let is_assumed = planned.offer().job().render_speedup().is_some();
    let untested = fewest.prediction().evidence().untested();
    let mut doubts = Vec::from_iter(untested.map(|distance| match distance.axis() {
        Axis::Gpu if is_assumed => "its GPU's speed is only assumed".to_owned(),
        _ => distance.to_string(),
    }));
    let top = fewest.time_high();
    if top > plan.target() {
        let time = match fewest.batch() {
            Some(_) => format!("the job takes {}", batch::wall_time(top)),
            None => format!("slow frames take {} ms, or {} fps", ms(top), short(1e3 / millis(top))),
        };
        doubts.push(format!("at the top of the interval {time}"));
    } else if doubts.is_empty() {
        let dip = "the next larger count may miss, so the target is met only at a dip in the curve";
        doubts.push(dip.to_owned());
    }
    doubts
}

/// What could be bought for less than the safe count, and what that risks.
fn gamble(study: &Study<'_>) -> Option<String> {
    let planned = study.comparison.gamble()?;
    let fewest = planned.plan().fewest()?;
    let of = of_name(study, planned);
    let cost = at_cost(study, planned, fewest);
    Some(format!("{}{of} may be enough{cost}, but {}", nodes(fewest), doubts(planned).join("; ")))
}

/// What `shown` achieves. A safe count also has the top of its interval.
fn times(planned: &PlannedOffer, shown: &Choice, is_safe: bool) -> String {
    if let Some(time) = shown.batch() {
        return format!("{}: {}", nodes(shown), batch::totals(time));
    }
    let p = shown.prediction();
    let [p95, mean, low, high] = [p.p95(), p.mean(), p.low(), p.high()].map(ms);
    let count = with_scheme(shown);
    if planned.offer().gpu_evidence() == GpuEvidence::DataSheet {
        return format!(
            "{count}: a frame takes {low} to {high} ms, and slow ones (p95) reach {}",
            fps_range(shown)
        );
    }
    let top =
        is_safe.then(|| format!(", and {} ms at the top of the interval", ms(shown.p95_high())));
    format!(
        "{count}: slow frames (p95) take {p95} ms, or {} fps{}; the mean is {mean} ms ({low} to {high})",
        short(fps(shown)),
        top.unwrap_or_default()
    )
}

/// What `planned` says of the count that is `shown`.
fn verdict(study: &Study<'_>, planned: &PlannedOffer, shown: &Choice) -> Lines {
    let mut lines = Lines::new();
    match Some(planned.plan().verdict()).filter(|_| study.has_goal()) {
        Some(Verdict::Safe) => {
            lines.push(("Safe", times(planned, shown, true)));
            lines.extend(gamble(study).map(|text| ("Gamble", text)));
        }
        Some(Verdict::Unproven) => {
            lines.push(("Gamble", times(planned, shown, false)));
            lines.push(("Unproven", doubts(planned).join("; ")));
        }
        _ => lines.push(("Best", times(planned, shown, false))),
    }
    lines.extend(gpu_caution(planned).map(|text| ("Caution", text)));
    lines.extend(measure::lines(study, planned));
    lines
}

/// The counts that were tried, and which of them meet the target.
fn range(study: &Study<'_>, plan: &Plan) -> String {
    let tried = counts(plan.choices().iter());
    if !study.has_goal() || plan.verdict() == Verdict::Misses {
        return format!("the counts {tried} were tried");
    }
    let met = counts(plan.choices().iter().filter(|own| own.time() <= plan.target()));
    format!("of the counts {tried}, the central prediction meets the target on {met}")
}

fn limit(plan: &Plan) -> String {
    let Some(last) = plan.saturation() else {
        return "more nodes may still help at the end of that range; try a wider --nodes"
            .to_owned();
    };
    let speed = match last.batch() {
        Some(_) => batch::wall_time(last.time()),
        None => format!("{} fps", short(fps(last))),
    };
    format!("past {}, at {speed}, more gain less than 5%", nodes(last))
}

/// What was measured for `shown`, and what its figures are good for.
fn evidence(study: &Study<'_>, planned: &PlannedOffer, shown: &Choice) -> Lines {
    let evidence = shown.prediction().evidence();
    let mut lines = vec![(MEASURED, evidence.line())];
    let is_explained = study.has_goal() && planned.plan().verdict() == Verdict::Unproven;
    if evidence.is_tested() {
        let renderer = renderer_and_device(planned.offer()).0.unwrap_or("the runs' renderer");
        let scope =
            format!("{renderer} with that data and view; another renderer needs its own runs");
        lines.push(("Holds for", scope));
    } else if !is_explained {
        let distances = Vec::from_iter(evidence.untested().map(ToString::to_string));
        lines.push(("Untested", distances.join("; ")));
    }
    lines
}

/// The counts that the plan of `planned` names, and why.
pub fn findings(study: &Study<'_>, planned: &PlannedOffer) -> Lines {
    let plan = planned.plan();
    let offer = planned.offer();
    let is_open = plan.counts().len() > 1;
    if !plan.runs_renderer() {
        let change = ("Change", "another GPU, or another renderer".to_owned());
        return vec![("Memory", memory(planned)), change];
    }
    let mut lines = Lines::new();
    if let Some(shown) = study.shown(planned) {
        lines.extend(verdict(study, planned, shown));
        if study.batch.is_none() {
            lines.extend(frames::other_kind_line(offer, shown));
        }
        if is_open {
            lines.push(("Range", range(study, plan)));
        } else if study.has_goal() {
            lines.push(("Margin", format!("{}, in the central prediction", margin(planned))));
        }
        lines.extend(study.batch.into_iter().flat_map(|own| batch::lines(own, offer, shown)));
        lines.extend((offer.gpus_per_node() > 1).then(|| ("Layout", layout(offer))));
        lines.extend(evidence(study, planned, shown));
        lines.extend(is_open.then(|| ("Limit", limit(plan))));
        lines.push(("Bottleneck", bottleneck(shown)));
    }
    lines.push(("Memory", memory(planned)));
    lines.extend(plan.remedies().iter().map(|one| ("Change", remedy(one))));
    if plan.fewest().is_none() && plan.remedies().is_empty() && study.has_goal() {
        let text = "no single change of link, pixel, image or nodes is enough; lower the target";
        lines.push(("Change", text.to_owned()));
    }
    lines
}
