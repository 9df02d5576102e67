//! What some answers rest on, in words: every default that they used.

use std::io::Write;
use std::path::Path;

use framecast::internal::card::{Card, Kind};
use framecast::internal::frames;
use framecast::internal::{cost::Case, table::Defaults, time::rounded};
use framecast::{Basis, Predictor};

use crate::answer::Answer;
use crate::flags::Predicting;

/// One setting in words, if it has any bearing.
type Describe = fn(&Case) -> Option<String>;

const CLUSTER: [Describe; 5] = [
    |c| Some(format!("{} Gb/s", c.link_gbps)),
    |c| Some(format!("{} us latency", rounded(c.latency_us))),
    |c| Some(format!("{} a node", counted(c.ranks_per_node, "rank"))),
    |c| (c.ranks_per_node > 1).then(|| format!("{} Gb/s between them", c.memory_gbps)),
    |c| Some(format!("{} a rank", counted(c.gpus, "GPU"))),
];
const PIXELS: [Describe; 5] = [
    |c| Some(format!("{} bytes", c.pixel_bytes)),
    |c| Some(c.active_fraction.map_or("dense".to_owned(), filled)),
    |c| Some(c.scheme.to_string()),
    |c| Some(format!("{} ns to blend one", rounded(c.blend_ns))),
    |c| Some(if c.gather { "gathered on rank 0" } else { "not gathered" }.to_owned()),
];
/// The most values of one setting that are named.
const MOST_LISTED: usize = 3;

fn has_bell(answer: &Answer) -> bool {
    let histogram = answer.query.load().map(frames::histogram);
    histogram.is_some_and(|own| own.is_bell() && !own.is_constant())
}

/// The few of `answers` from which [`list`] says the same as from all.
pub fn telling(answers: impl IntoIterator<Item = Answer>) -> Vec<Answer> {
    let (mut told, mut last) = (<[Vec<String>; 11]>::default(), None);
    let tells = |answer: &Answer| {
        let case = Case::behind(&answer.prediction);
        let load = (has_bell(answer), answer.query.load().is_none());
        if last.replace((case.setup(), load)) == Some((case.setup(), load)) {
            return false;
        }
        let texts = CLUSTER.iter().chain(&PIXELS).map(|describe| describe(case));
        let texts = texts.chain([Some(format!("{load:?}"))]).zip(&mut told);
        let new = texts.filter_map(|(text, told)| {
            let text = text.filter(|text| told.len() <= MOST_LISTED && !told.contains(text))?;
            told.push(text);
            Some(())
        });
        new.count() > 0
    };
    answers.into_iter().filter(tells).collect()
}

/// What `describe` says of every answer's settings, or that it differs.
fn settings(answers: &[Answer], describe: Describe) -> Option<String> {
    let mut texts: Vec<String> = Vec::new();
    for text in answers.iter().filter_map(|answer| describe(Case::behind(&answer.prediction))) {
        if !texts.contains(&text) {
            if texts.len() == MOST_LISTED {
                return Some(format!("{} and others", texts.join(" or ")));
            }
            texts.push(text);
        }
    }
    (!texts.is_empty()).then(|| texts.join(" or "))
}

pub fn counted(count: u32, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn filled(share: f64) -> String {
    format!("sparse with {:.0}% filled", 100.0 * share)
}

/// The model's file and the cluster's, where they were given.
type Files<'f> = [Option<&'f Path>; 2];

fn basis([model, cluster]: Files<'_>, predictor: &Predictor, answers: &[Answer]) -> String {
    let model = model.unwrap_or(Path::new("general")).display();
    let origin = Card::of(predictor).origin.escape_debug();
    match (answers.first().map(|answer| answer.prediction.basis()), cluster) {
        (Some(Basis::Calibrated), Some(path)) => format!(
            "calibrated on the runs of {}. Low to high is a 90% interval, wider the further from them.",
            path.display()
        ),
        (Some(Basis::Nominal), _) => format!(
            "nominal: our compositor on a link that delivers its rate, from {origin} runs. \
             Low to high is a 90% interval for such runs only; calibrate for a real cluster."
        ),
        _ => format!(
            "{model}, from {origin} runs. Low to high is a 90% interval for such runs only."
        ),
    }
}

/// Each topic, and what was taken for it.
pub fn list(
    predicting: &Predicting,
    predictor: &Predictor,
    defaults: &Defaults,
    answers: &[Answer],
) -> Vec<(&'static str, String)> {
    let files = [predicting.flags.model.as_deref(), predicting.cluster.as_deref()];
    of_files(files, predictor, defaults, answers)
}

/// The same for a predictor that was read from `files`.
pub fn of_files(
    files: Files<'_>,
    predictor: &Predictor,
    defaults: &Defaults,
    answers: &[Answer],
) -> Vec<(&'static str, String)> {
    let join = |parts: &[Describe]| {
        Vec::from_iter(parts.iter().filter_map(|part| settings(answers, *part))).join(", ")
    };
    let mut lines = Vec::new();
    if let Some(profile) = &defaults.profile {
        let [renderer, device] = [profile.renderer(), profile.device()].map(str::escape_debug);
        lines.push(("Profile", format!("{renderer} on {device}")));
    }
    lines.push(("Model", basis(files, predictor, answers)));
    lines.extend([("Cluster", join(&CLUSTER)), ("Pixels", join(&PIXELS))]);
    if matches!(Card::of(predictor).kind, Kind::Grid(_)) {
        let text = "from the sizes alone, for data and a view like the runs'. Its split into render and compositing is an estimate";
        lines.push(("Load", text.to_owned()));
        return lines;
    }
    if answers.iter().any(has_bell) {
        lines.push((
            "Load",
            "without bins, a bell between the shortest and the longest time".to_owned(),
        ));
    }
    if defaults.profile.is_none() && answers.iter().any(|answer| answer.query.load().is_none()) {
        let text = "from the volume's size, for data, a transfer function and a view like the calibration runs'";
        lines.push(("Load", text.to_owned()));
    }
    lines
}

/// Prints them under a table.
pub fn write(
    out: &mut impl Write,
    predicting: &Predicting,
    predictor: &Predictor,
    defaults: &Defaults,
    answers: &[Answer],
) -> std::io::Result<()> {
    writeln!(out)?;
    for (topic, text) in
        list(predicting, predictor, defaults, answers).into_iter().filter(|_| !answers.is_empty())
    {
        writeln!(out, "{:10}{text}", format!("{topic}:"))?;
    }
    Ok(())
}
