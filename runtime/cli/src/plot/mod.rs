//! Charts, and the `--plot` of `predict`, `check` and `calibrate`.

pub mod curves;
pub mod scaling;

use std::path::{Path, PathBuf};

use anyhow::Result;
use framecast::{Prediction, Run, Scorecard, Settings};
use framecast_io::Error::Usage;
use framecast_io::chart::{Axis, COLOURS, Chart, INK, Mark, Point, Series};
use framecast_io::millis;
use framecast_io::request::assumptions::Lines;
use framecast_io::request::curve_names::{DESCRIBED, described, names_apart};
use framecast_io::request::warnings::Warnings;

use curves::Curve;

/// A plot names this many warnings, and counts the rest.
const MOST_WARNINGS: usize = 4;

/// Reads `--plot`.
pub fn svg_path(text: &str) -> Result<PathBuf, &'static str> {
    let is_svg = Path::new(text).extension().is_some_and(|end| end.eq_ignore_ascii_case("svg"));
    is_svg.then(|| text.into()).ok_or("a plot is SVG, so its name ends in .svg")
}

/// One curve for each combination of settings, named by those that differ.
fn grouped<'p>(predictions: &[&'p Prediction]) -> Result<Vec<(String, Curve<'p>)>> {
    let mut groups: Vec<([String; DESCRIBED], Curve<'p>)> = Vec::new();
    for prediction in predictions {
        let own = described(prediction.settings());
        match groups.iter().position(|(others, _)| *others == own) {
            Some(at) => groups[at].1.push(prediction),
            None if groups.len() < COLOURS.len() => groups.push((own, vec![prediction])),
            None => {
                return Err(Usage("--plot draws up to 8 sets of settings; give fewer rows").into());
            }
        }
    }
    let mut curves = Vec::from_iter(groups.into_iter().map(|(_, curve)| curve));
    for curve in &mut curves {
        curve.sort_by_key(|prediction| prediction.settings().ranks());
    }
    let names = names_apart(curves.iter().map(|curve| curve[0].settings()));
    Ok(names.into_iter().zip(curves).collect())
}

/// What is rendered, as a note.
fn job(settings: &Settings) -> String {
    let volume = settings.volume().map(|size| format!(" of {size} voxels"));
    format!("Image: {} pixels{}", settings.image(), volume.unwrap_or_default())
}

/// The first warning of each sort.
fn warning_notes(warnings: &Warnings) -> Vec<String> {
    let mut notes = Vec::from_iter(warnings.firsts().map(|warning| format!("Warning: {warning}")));
    if notes.len() > MOST_WARNINGS {
        let others = notes.split_off(MOST_WARNINGS).len();
        notes.push(format!("Further kinds of warning, which `predict` prints: {others}"));
    }
    notes
}

/// Frame time against nodes, above what was `assumed`.
pub fn against_nodes(predictions: &[&Prediction], assumed: Lines) -> Result<String> {
    let nodes = |prediction: &&Prediction| prediction.settings().nodes();
    if predictions.iter().all(|other| nodes(other) == nodes(&predictions[0])) {
        return Err(Usage("--plot needs several node counts, as in --nodes 1..64").into());
    }
    let mut notes = Vec::new();
    let mut series = match grouped(predictions)?.as_slice() {
        [(_, curve)] => {
            notes.push(job(curve[0].settings()));
            curves::frame_times(curve)
        }
        several => curves::means(several),
    };
    series.push(curves::warned(predictions.iter().copied()));
    notes.extend(assumed.into_iter().map(|(topic, text)| format!("{topic}: {text}")));
    notes.extend(warning_notes(&Warnings::of(predictions.iter().copied())));
    let title = "Predicted frame time against nodes. Lower is better".to_owned();
    let chart = curves::against_nodes(title, "predicted frame, ms", series, None);
    Ok(Chart { notes, ..chart }.svg([720, 380])?)
}

/// Predicted against measured frame times.
#[derive(Default)]
pub struct Scatter {
    inside: Vec<Point>,
    outside: Vec<Point>,
    warnings: Warnings,
}

impl Scatter {
    pub fn add(&mut self, run: &Run, prediction: &Prediction) {
        let points =
            if prediction.holds(run.frame()) { &mut self.inside } else { &mut self.outside };
        points.push((millis(run.frame()), millis(prediction.mean())));
        self.warnings.see(0, prediction);
    }

    pub fn svg(self, scorecard: &Scorecard) -> Result<String> {
        let times = || self.inside.iter().chain(&self.outside).flat_map(|(x, y)| [*x, *y]);
        let x = Axis::times("measured frame, ms", times());
        let y = Axis::times("predicted frame, ms", times());
        let dots = |label: &str, colour, mark, points: Vec<Point>| {
            Series::new(format!("{label} ({})", points.len()), colour, mark, points)
        };
        let series = vec![
            Series::new("exact", INK, Mark::DASHES, x.ends().map(|ms| (ms, ms))),
            dots("inside the 90% interval", COLOURS[0], Mark::Dots, self.inside),
            dots("outside it", COLOURS[1], Mark::Crosses, self.outside),
        ];
        let mut notes =
            vec![format!("Runs: {}, of origin {}", scorecard.runs(), scorecard.origin())];
        notes.extend(warning_notes(&self.warnings));
        let title = "Predicted against measured. Nearer to the dashes is better".to_owned();
        Ok(Chart { title, x, y, series, notes }.svg([560, 480])?)
    }
}
