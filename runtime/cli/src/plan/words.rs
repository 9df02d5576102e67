//! A study in words, for the terminal and for the report.

use std::time::Duration;

use anyhow::Result;
use framecast::internal::speedup::{ASSUMED_READBACK_RATE, records_readback};
use framecast::internal::time::{millis, rounded};
use framecast::internal::{Setup, cost::Case, lists};
use framecast::{Bottleneck, Change, Choice, Network, Remedy};

use super::study::{BreakEven, Outcome, Study};
use crate::answer::short;
use crate::assumptions::{self, counted};
use crate::memory::Memory;

/// Topics, each with what there is to say about it.
pub type Lines = Vec<(&'static str, String)>;

/// A longer list of node counts is cut off.
const LONGEST_LIST: usize = 60;

pub fn nodes(choice: &Choice) -> String {
    counted(choice.nodes(), "node")
}

pub fn ms(time: Duration) -> String {
    short(millis(time))
}

/// The rate of the slow frames.
pub fn fps(choice: &Choice) -> f64 {
    1e3 / millis(choice.prediction().p95())
}

fn counts(counts: impl Iterator<Item = u32>) -> String {
    let list = lists::show_counts(&Vec::from_iter(counts));
    match list.get(..LONGEST_LIST).and_then(|start| start.rsplit_once(',')) {
        Some((start, _)) => format!("{start} and others"),
        None => list,
    }
}

/// A preset's name, or else its latency and rate.
pub fn network(network: Network) -> String {
    let named = Network::PRESETS.iter().find(|(_, preset)| *preset == network);
    named.map_or_else(|| network.to_string(), |(name, _)| (*name).to_owned())
}

fn money(amount: f64) -> String {
    ((amount * 1e4).round() / 1e4).to_string()
}

/// The same with its thousands apart, by no-break spaces, which nobody reads as a decimal mark.
fn spaced(amount: f64) -> String {
    let mut text = money(amount);
    for at in (1..text.find('.').unwrap_or(text.len())).rev().skip(2).step_by(3) {
        text.insert(at, '\u{a0}');
    }
    text
}

/// What a candidate's cost is made of.
pub fn price(outcome: &Outcome) -> String {
    let [node, fixed] = [outcome.candidate.node_price, outcome.candidate.fixed_price].map(spaced);
    format!("{node} a node, and {fixed} once")
}

/// The renderer, the device and the sizes that the answer is for.
pub fn subject(outcome: &Outcome) -> String {
    let [renderer, device] = outcome.subject();
    let (renderer, device) =
        (renderer.unwrap_or("an unnamed renderer"), device.unwrap_or("an unnamed device"));
    let device = match outcome.candidate.render_speedup {
        Some(speedup) => format!("a GPU assumed to be {speedup} times as fast as {device}"),
        None => device.to_owned(),
    };
    let defaults = &outcome.defaults;
    let image = defaults.image.or(defaults.profile.as_ref().map(|profile| profile.image()));
    let image = image.map(|image| format!(", {image} pixels")).unwrap_or_default();
    let volume = outcome.volume().map(|size| format!(" of {size} voxels")).unwrap_or_default();
    format!("For {renderer} on {device}{image}{volume}")
}

/// The answer in one sentence.
pub fn headline(study: &Study) -> String {
    let outcome = &study.outcomes[0];
    let of = if study.is_comparison() { format!(" of {}", outcome.name()) } else { "".into() };
    let Some(shown) = study.shown(outcome) else {
        let floor = outcome.plan.memory_floor();
        return format!("The volume needs {floor} nodes{of} for its memory, more than were tried");
    };
    let (nodes, rate) = (nodes(shown), short(fps(shown)));
    let ending = if shown.nodes() == 1 { "s" } else { "" };
    match study.target_fps {
        Some(target) if study.is_met() => {
            let cost = outcome.cost().filter(|_| study.is_comparison());
            let cost =
                cost.map(|cost| format!(", at a cost of {}", spaced(cost))).unwrap_or_default();
            let assumed =
                outcome.candidate.render_speedup.map(|_| ", if the assumed speed-up holds");
            format!("{nodes}{of} meet{ending} {target} fps{cost}{}", assumed.unwrap_or_default())
        }
        Some(target) => {
            format!("Nothing meets {target} fps: the best is {rate} fps, on {nodes}{of}")
        }
        None if outcome.plan.saturation().is_some() => {
            format!("{nodes} give{ending} {rate} fps, and more hardly help")
        }
        None => format!("{nodes} give{ending} {rate} fps, the best of those tried"),
    }
}

fn with_scheme(choice: &Choice) -> String {
    match Case::behind(choice.prediction()).ranks {
        1 => nodes(choice),
        _ => format!("{} with {}", nodes(choice), choice.scheme()),
    }
}

fn change(change: Change) -> String {
    match change {
        Change::Network(link) => format!("a faster link (--network {})", network(link)),
        Change::Pixel(pixel) => format!("a smaller pixel (--pixel {pixel})"),
        Change::Sparse => "skipping empty pixels (--sparse)".to_owned(),
        Change::Image(image) => format!("a smaller image (--image {image})"),
        Change::MoreNodes => "more nodes (--nodes)".to_owned(),
        other => format!("{other:?}"),
    }
}

pub fn remedy(remedy: &Remedy) -> String {
    let (what, choice) = (change(remedy.change()), remedy.choice());
    format!("{what} gives {} fps on {}", short(fps(choice)), with_scheme(choice))
}

fn bottleneck(choice: &Choice) -> String {
    let p = choice.prediction();
    let cause = match p.bottleneck() {
        Bottleneck::Render => "waiting for the slowest brick".to_owned(),
        Bottleneck::Link => "moving pixels between nodes".to_owned(),
        Bottleneck::Latency => "waiting for messages to start".to_owned(),
        Bottleneck::Blend => "blending pixels on the CPUs".to_owned(),
        other => other.to_string(),
    };
    let (kind, render, composite) = (p.bottleneck(), ms(p.render()), ms(p.composite()));
    format!(
        "{kind}, that is {cause}; a frame renders for {render} ms and composites for {composite}"
    )
}

fn memory(outcome: &Outcome) -> String {
    let floor = counted(outcome.plan.memory_floor(), "node");
    let Some(volume) = outcome.volume() else {
        return "not checked, since the volume's size is not known".to_owned();
    };
    let size = Memory(volume.voxels().saturating_mul(volume.voxel_bytes().into()));
    let size = format!("{size}, at {} a voxel", counted(volume.voxel_bytes(), "byte"));
    match outcome.candidate.gpu_memory {
        Some(gpu) => format!("at least {floor} for {size}, in nine tenths of each GPU's {gpu}"),
        None if outcome.plan.memory_floor() > 1 => {
            format!("at least {floor} for {size}: larger bricks did not fit the profiled device")
        }
        None => format!("the volume has {size}; give --gpu-memory to check that it fits"),
    }
}

fn break_even(BreakEven { rival, speedup }: &BreakEven) -> String {
    let goal = match rival {
        Some(rival) => format!("to break even with {rival}"),
        None => "to meet the target".to_owned(),
    };
    match speedup {
        Some(speedup) => format!("it needs {:.2} {goal}", (speedup * 100.0).ceil() / 100.0),
        None => format!("no speed-up is enough {goal}"),
    }
}

/// What is assumed of a GPU that was not measured, and what it would have to do.
pub fn speedup(outcome: &Outcome) -> Option<String> {
    let (assumed, needed) = outcome.candidate.render_speedup.zip(outcome.break_even.as_ref())?;
    let readback = match outcome.defaults.profile.as_ref().is_some_and(records_readback) {
        true => "Readback stays as profiled.".to_owned(),
        false => format!(
            "Readback stays as it is; the profile does not record it, so it is taken to run at \
             {ASSUMED_READBACK_RATE} GB/s."
        ),
    };
    let name = outcome.name();
    Some(format!("{name} has an assumed speed-up of {assumed}; {}. {readback}", break_even(needed)))
}

/// The counts that `outcome`'s plan names, and why.
pub fn findings(study: &Study, outcome: &Outcome) -> Lines {
    let (plan, mut lines) = (&outcome.plan, Lines::new());
    let tried = counts(plan.choices().iter().map(Choice::nodes));
    if let Some(shown) = study.shown(outcome) {
        let p = shown.prediction();
        let [p95, mean, low, high] = [p.p95(), p.mean(), p.low(), p.high()].map(ms);
        let is_answer = study.target_fps.is_some() && plan.fewest().is_some();
        let text = format!(
            "{}: slow frames (p95) take {p95} ms, or {} fps; the mean is {mean} ms ({low} to {high})",
            with_scheme(shown),
            short(fps(shown))
        );
        lines.push((if is_answer { "Fewest" } else { "Best" }, text));
        if let Some(target_ms) = study.target_fps.filter(|_| is_answer).map(|fps| 1e3 / fps) {
            let safe = plan.safe().map(|safe| {
                let (count, top) = (with_scheme(safe), ms(safe.p95_high()));
                format!("{count}: slow frames take {top} ms at the top of the interval")
            });
            let none = "no count that was tried meets the target at the top of the interval";
            lines.push(("Safe", safe.unwrap_or(none.to_owned())));
            let meets = |choice: &&Choice| millis(choice.prediction().p95()) <= target_ms;
            let met = counts(plan.choices().iter().filter(meets).map(Choice::nodes));
            lines.push(("Range", format!("of the counts {tried}, the target is met by {met}")));
        } else {
            lines.push(("Range", format!("the counts {tried} were tried")));
        }
        let limit = plan.saturation().map(|last| {
            format!("past {}, at {} fps, more gain less than 5%", nodes(last), short(fps(last)))
        });
        let beyond = "more nodes may still help at the end of that range; try a wider --nodes";
        lines.push(("Limit", limit.unwrap_or(beyond.to_owned())));
        lines.push(("Bottleneck", bottleneck(shown)));
    }
    lines.push(("Memory", memory(outcome)));
    lines.extend(plan.remedies().iter().map(|one| ("Change", remedy(one))));
    if plan.fewest().is_none() && plan.remedies().is_empty() && study.target_fps.is_some() {
        let text = "no single change of link, pixel, image or nodes is enough; lower the target";
        lines.push(("Change", text.to_owned()));
    }
    lines
}

/// Every setting and default behind `outcome`.
pub fn assumed(study: &Study, outcome: &Outcome) -> Result<Lines> {
    let Some(shown) = study.shown(outcome) else { return Ok(Lines::new()) };
    let Outcome { predictor, defaults, candidate, .. } = outcome;
    let files = [study.model.as_deref(), candidate.cluster.as_deref()];
    let mut lines = assumptions::of_files(files, predictor, defaults, &[outcome.answer(shown)?]);
    if shown.prediction().basis() == framecast::Basis::Calibrated && defaults.setup.scheme.is_none()
    {
        let text = "only those of the calibration runs were tried; --scheme asks for another";
        lines.push(("Schemes", text.to_owned()));
    }
    if Setup::given(predictor, defaults.setup).link_gbps.is_none() {
        lines.push(("Network", "none was given, so it is edr".to_owned()));
    }
    Ok(lines)
}

/// A header, and a line for each candidate.
pub fn ranking(study: &Study) -> Vec<Vec<String>> {
    let header =
        ["candidate", "nodes", "cost", "safe nodes", "safe cost", "p95 fps", "bottleneck", "GPU"];
    let line = |outcome: &Outcome| {
        let (candidate, shown) = (&outcome.candidate, study.shown(outcome));
        let priced = |choice: Option<&Choice>| match choice.map(Choice::nodes) {
            Some(nodes) => [nodes.to_string(), money(candidate.cost(nodes))],
            None => Default::default(),
        };
        let ([nodes, cost], [safe, safe_cost]) =
            (priced(outcome.plan.fewest()), priced(outcome.plan.safe()));
        let rate = shown.map(|choice| short(fps(choice))).unwrap_or_default();
        let cause = shown.map_or("memory".to_owned(), |c| c.prediction().bottleneck().to_string());
        let missed = if outcome.cost().is_none() { " (misses)" } else { "" };
        let gpu = candidate.render_speedup.map(|speedup| format!("assumed {}x", rounded(speedup)));
        let gpu = gpu.unwrap_or("measured".to_owned());
        vec![candidate.name.clone(), nodes, cost, safe, safe_cost, rate, cause + missed, gpu]
    };
    std::iter::once(header.map(String::from).to_vec())
        .chain(study.outcomes.iter().map(line))
        .collect()
}

/// Each warning of `choices` once, after the places that have it.
pub fn gathered<'c>(choices: impl IntoIterator<Item = (String, &'c Choice)>) -> Vec<String> {
    let mut kinds: Vec<(String, Vec<String>)> = Vec::new();
    for (place, choice) in choices {
        for text in choice.prediction().warnings().iter().map(ToString::to_string) {
            match kinds.iter_mut().find(|(other, _)| *other == text) {
                Some((_, places)) if places.contains(&place) => {}
                Some((_, places)) => places.push(place.clone()),
                None => kinds.push((text, vec![place.clone()])),
            }
        }
    }
    kinds.into_iter().map(|(text, places)| format!("{}: {text}", places.join(", "))).collect()
}

/// The warnings of every count that the plan names.
pub fn warnings(study: &Study, outcome: &Outcome) -> Vec<String> {
    let plan = &outcome.plan;
    let safe = plan.safe().filter(|_| study.target_fps.is_some());
    let named = [study.shown(outcome), safe, plan.saturation()].into_iter().flatten();
    let changed = plan.remedies().iter().map(|one| (change(one.change()), one.choice()));
    gathered(named.map(|choice| (nodes(choice), choice)).chain(changed))
}
