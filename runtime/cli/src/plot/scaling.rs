//! The chart of a scaling study.

use std::cmp::Reverse;
use std::time::Duration;

use anyhow::Result;
use framecast::{Origin, Prediction, Run, ScalingCurve, ScalingPoint};
use framecast_io::chart::{Axis, COLOURS, Chart, Colour, INK, Mark, Point, Series};
use framecast_io::millis;
use framecast_io::request::calibrate::Study;
use framecast_io::request::warnings::Warnings;

use super::curves::between;
use super::{job, names_apart, warning_notes};

fn ranks(point: &ScalingPoint) -> f64 {
    point.settings().ranks().into()
}

/// The interval, ideal scaling, the fit and the runs of one curve, in the order of drawing.
fn drawn(
    curve: &ScalingCurve,
    colour: Colour,
    runs: &[Run],
    predictions: &[Prediction],
) -> [Series; 4] {
    let points = || curve.points().iter();
    // Repeats that state their own render times each have their own prediction.
    let fitted = |time: fn(&Prediction) -> Duration| -> Vec<Point> {
        let mean = |point: &ScalingPoint| {
            let times = point.runs().iter().map(|index| millis(time(&predictions[*index])));
            (ranks(point), times.sum::<f64>() / point.runs().len() as f64)
        };
        points().map(mean).collect()
    };
    let measured = points().flat_map(|point| {
        point.runs().iter().map(|index| (ranks(point), millis(runs[*index].frame())))
    });
    let ideal = points().map(|point| (ranks(point), millis(point.ideal_frame())));
    let outline = between(fitted(Prediction::low), fitted(Prediction::high));
    let has_width = curve.points().len() > 1;
    let interval_mark = if has_width { Mark::Area(0.2) } else { Mark::LINE };
    // A line of one point is drawn as a ring, which would hide its run.
    let fit_mark = if has_width { Mark::LINE } else { Mark::Crosses };
    [
        Series::new("90% interval", colour, interval_mark, outline),
        Series::new("ideal scaling", colour, Mark::DASHES, ideal.filter(|_| has_width)),
        Series::new("fit", colour, fit_mark, fitted(Prediction::mean)),
        Series::new("measured", colour, Mark::Dots, measured),
    ]
}

/// Frame time against ranks. There is one of `predictions` for each of the runs.
pub fn svg(study: &Study, predictions: &[Prediction]) -> Result<String> {
    let Study { curves, runs, fit, .. } = study;
    let names = names_apart(curves.iter().map(ScalingCurve::settings));
    let mut shown = Vec::from_iter(curves.iter().zip(names));
    shown.sort_by_key(|(curve, _)| Reverse(curve.points().len()));
    let mut series = Vec::new();
    for ((curve, name), colour) in shown.into_iter().zip(COLOURS) {
        let mut own = drawn(curve, colour, runs, predictions);
        if curves.len() > 1 {
            own.iter_mut().for_each(|series| series.label.clear());
            own[3].label = name;
        }
        series.extend(own);
    }
    let place = |index: &usize| {
        (f64::from(predictions[*index].settings().ranks()), millis(runs[*index].frame()))
    };
    let outliers = fit.suspects().iter().map(place);
    series.push(Series::new("outlier, weighed down", INK, Mark::Pointer, outliers));

    let origin = Origin::joined(runs.iter().map(Run::origin));
    let mut notes = vec![format!("Runs: {}, of origin {origin}", runs.len())];
    notes.push(match curves.as_slice() {
        [curve] => {
            format!("{}. Ideal scaling starts at the smallest count.", job(curve.settings()))
        }
        _ => "Dots are runs, a line or a cross is the fit in its 90% interval, and dashes are ideal scaling \
              from each curve's smallest count."
            .to_owned(),
    });
    if curves.len() > COLOURS.len() {
        let (drawn, all) = (COLOURS.len(), curves.len());
        notes.push(format!("Only the {drawn} longest of {all} curves are drawn."));
    }
    notes.extend(warning_notes(&Warnings::of(predictions)));

    let all = || series.iter().flat_map(|series| &series.points);
    let shares_nodes = curves.iter().any(|curve| curve.settings().ranks_per_node() > 1);
    let x = Axis::log(if shares_nodes { "ranks" } else { "nodes" }, all().map(|(count, _)| *count));
    let y = Axis::log("frame, ms", all().map(|(_, ms)| *ms));
    let title = "The measured runs and their fit. Lower is better".to_owned();
    Ok(Chart { title, x, y, series, notes }.svg([720, 420])?)
}
