//! The charts of predictions against nodes.

use std::time::Duration;

use framecast::{Basis, Choice, LoadSource, Plan, Prediction};
use framecast_io::chart::{Axis, COLOURS, Chart, INK, LINES, Mark, Point, Series};
use framecast_io::millis;

/// Predictions that differ only in their node counts, the fewest first.
pub type Curve<'p> = Vec<&'p Prediction>;

pub fn of_plan(plan: &Plan) -> Curve<'_> {
    plan.frames().iter().map(Choice::prediction).collect()
}

fn points(curve: &Curve<'_>, time: fn(&Prediction) -> Duration) -> Vec<Point> {
    curve.iter().map(|p| (f64::from(p.settings().nodes()), millis(time(p)))).collect()
}

/// The outline of what lies between two lines.
pub fn between(lower: Vec<Point>, upper: Vec<Point>) -> Vec<Point> {
    lower.into_iter().chain(upper.into_iter().rev()).collect()
}

/// A time that must not be passed.
pub struct Target {
    pub label: String,
    /// In the unit of its chart.
    pub time: f64,
}

impl Target {
    pub fn fps(fps: f64) -> Self {
        Self { label: format!("target, {fps} fps"), time: 1e3 / fps }
    }
}

/// Axes around `series`, with the target across them.
pub fn against_nodes(
    title: String,
    label: &'static str,
    mut series: Vec<Series>,
    target: Option<Target>,
) -> Chart {
    let all = || series.iter().flat_map(|series| &series.points);
    let x = Axis::nodes(all().map(|(nodes, _)| *nodes));
    let times = all().map(|(_, time)| *time).chain(target.as_ref().map(|own| own.time));
    let y = Axis::times(label, times);
    series.extend(target.map(|Target { label, time }| {
        Series::new(label, INK, Mark::DASHES, x.ends().map(|nodes| (nodes, time)))
    }));
    Chart { title, x, y, series, notes: Vec::new() }
}

fn band(label: &str, index: usize, curve: &Curve<'_>) -> Series {
    let outline = between(points(curve, Prediction::low), points(curve, Prediction::high));
    Series::new(label, COLOURS[index], Mark::Area(0.2), outline)
}

/// One curve's mean, its interval and its slow frames.
pub fn frame_times(curve: &Curve<'_>) -> Vec<Series> {
    let is_estimate = curve.iter().any(|own| own.basis() == Basis::Estimated);
    vec![
        band(if is_estimate { "range of the estimate" } else { "90% interval" }, 0, curve),
        Series::new("mean", COLOURS[0], LINES[0], points(curve, Prediction::mean)),
        Series::new("slow frames (p95)", COLOURS[1], LINES[1], points(curve, Prediction::p95)),
    ]
}

/// The means of as many curves as there are [`COLOURS`], each with its interval.
pub fn means(curves: &[(String, Curve<'_>)]) -> Vec<Series> {
    let both = |(index, (name, curve)): (usize, &(String, Curve<'_>))| {
        let mean = Series::new(name, COLOURS[index], LINES[index], points(curve, Prediction::mean));
        [band("", index, curve), mean]
    };
    curves.iter().take(COLOURS.len()).enumerate().flat_map(both).collect()
}

/// Rings on the means that have a warning, no more than can be told apart.
pub fn warned<'p>(predictions: impl Iterator<Item = &'p Prediction>) -> Series {
    const APART: f64 = 1.08;
    let warned: Curve<'_> = predictions.filter(|p| !p.warnings().is_empty()).collect();
    let mut rings = points(&warned, Prediction::mean);
    rings.dedup_by(|next, last| (last.0..last.0 * APART).contains(&next.0));
    Series::new("has a warning", INK, Mark::Rings, rings)
}

/// The mean frame, as compositing on top of rendering.
pub fn split(curve: &Curve<'_>) -> Chart {
    let (render, mean) = (points(curve, Prediction::render), points(curve, Prediction::mean));
    let ground = render.iter().map(|(nodes, _)| (*nodes, 0.0)).collect();
    let x = Axis::nodes(mean.iter().map(|(nodes, _)| *nodes));
    let y = Axis::from_zero("mean frame, ms", mean.iter().map(|(_, ms)| *ms));
    let series = vec![
        Series::new("render", COLOURS[0], Mark::Area(0.8), between(ground, render.clone())),
        Series::new("compositing", COLOURS[4], Mark::Area(0.5), between(render, mean.clone())),
        Series::new("", INK, Mark::LINE, mean),
    ];
    let title = "the predicted mean frame, by its parts. Lower is better".to_owned();
    Chart { title, x, y, series, notes: Vec::new() }
}

/// The times of one rank's brick, and the mean of each frame's slowest.
pub fn histogram(prediction: &Prediction) -> Chart {
    let load = prediction.load();
    let [min_ms, max_ms, slowest] = [load.min(), load.max(), prediction.render()].map(millis);
    let shares = load.bins().map(|share| 100.0 * share);
    let x = Axis::from_zero("one brick's render time, ms", [max_ms, slowest]);
    // Times that are all the same still need a bar that can be seen.
    let width = ((max_ms - min_ms) / shares.len() as f64).max(x.ends()[1] / 500.0);
    let y = Axis::from_zero("share of times, %", shares);
    let bars = shares.into_iter().zip(0..).flat_map(|(share, bin)| {
        let [left, right] = [0.04, 0.96].map(|side| min_ms + width * (f64::from(bin) + side));
        [(left, 0.0), (left, share), (right, share), (right, 0.0)]
    });
    let upright = y.ends().map(|share| (slowest, share));
    // Only times that were measured are filled in.
    let (kind, mark) = match prediction.load_source() {
        LoadSource::Profiled => ("measured", Mark::Area(0.8)),
        _ => ("modelled", LINES[3]),
    };
    let series = vec![
        Series::new(format!("all bricks, {kind}"), COLOURS[0], mark, bars),
        Series::new("a frame's slowest, on average", INK, Mark::DASHES, upright),
    ];
    let title = format!("the {kind} times of bricks. Further left is better");
    Chart { title, x, y, series, notes: Vec::new() }
}
