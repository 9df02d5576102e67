//! A calibration and its runs as JSON or CSV.

use framecast::{NextRun, Origin, Run, ScalingCurve};

use super::{Place, Study};
use crate::digits::three_digits;
use crate::millis;
use crate::request::curve_names::names_apart;
use crate::writer::{Cells, Value};

/// The run that would tell most, in words.
pub fn describe(next: &NextRun) -> String {
    let query = next.query();
    let volume = query.volume().map(|volume| format!(", a volume of {volume}")).unwrap_or_default();
    format!("{} nodes, an image of {}{volume}: {}", query.nodes(), query.image(), next.reason())
}

/// The largest error on a setting that was left out.
pub fn worst_percent(study: &Study) -> f64 {
    study.fit.left_out_errors().iter().map(|error| 100.0 * error.abs()).fold(0.0, f64::max)
}

/// Where the runs were measured.
pub fn origin(study: &Study) -> String {
    Origin::joined(study.runs.iter().map(Run::origin))
}

/// Each run that looks wrong, beside what the others say of it.
pub fn suspects(study: &Study) -> impl Iterator<Item = String> {
    study.fit.suspects().iter().map(|&index| {
        let Place { file, line } = &study.places[index];
        let measured = millis(study.runs[index].frame());
        let expected = three_digits(measured * (1.0 + study.fit.left_out_errors()[index]));
        format!("{file}, line {line}: it took {measured} ms, and the other runs say {expected}")
    })
}

/// The fit's keys.
pub fn cells(study: &Study) -> Cells<'_> {
    let fit = &study.fit;
    let percent = |share: Option<f64>| Value::figure(share.map(|share| 100.0 * share));
    let constants = fit.constants().iter();
    let nominal = constants.clone().filter(|constant| constant.standard_error().is_none());
    let mut cells = vec![
        ("rows", (study.runs.len() as f64).into()),
        ("origin", origin(study).into()),
        ("leave_one_out_percent", Value::figure(100.0 * fit.left_out_error())),
        ("leave_one_out_worst_percent", Value::figure(worst_percent(study))),
        ("render_leave_one_out_percent", percent(fit.render_error())),
    ];
    cells.extend(constants.map(|constant| (constant.name(), Value::figure(constant.value()))));
    cells.extend([
        ("nominal", Value::list(nominal.map(|constant| constant.name()))),
        ("suspect_rows", Value::list(suspects(study))),
        ("next_run", fit.next_run().map(describe).unwrap_or_default().into()),
        ("repeat_scatter_percent", percent(fit.repeat_scatter())),
        ("rivals", (fit.rivals() as f64).into()),
    ]);
    cells
}

/// Each curve, with what sets it apart from the others.
pub fn named(study: &Study) -> impl Iterator<Item = (&ScalingCurve, String)> {
    study.curves.iter().zip(names_apart(study.curves.iter().map(ScalingCurve::settings)))
}

/// One row for each run, in the order of the curves and their counts.
pub fn run_rows(study: &Study) -> Vec<Cells<'_>> {
    let mut rows = Vec::new();
    for (curve, name) in named(study) {
        let if_scaled = |figure: f64| Value::figure((curve.points().len() > 1).then_some(figure));
        for point in curve.points() {
            rows.extend(point.runs().iter().map(|index| {
                let place = &study.places[*index];
                let frame_ms = millis(study.runs[*index].frame());
                let residual = study.fit.residuals()[*index];
                vec![
                    ("file", place.file.as_str().into()),
                    ("line", (place.line as f64).into()),
                    ("curve", name.clone().into()),
                    ("nodes", point.settings().nodes().into()),
                    ("ranks", point.settings().ranks().into()),
                    ("frame_ms", Value::figure(frame_ms)),
                    ("fitted_ms", Value::figure(frame_ms * (1.0 + residual))),
                    ("residual_percent", Value::figure(100.0 * residual)),
                    ("outlier", Value::Flag(study.fit.suspects().contains(index))),
                    ("scatter_percent", Value::figure(point.scatter().map(|own| 100.0 * own))),
                    ("base_ranks", if_scaled(curve.base().settings().ranks().into())),
                    ("speedup", if_scaled(point.speedup())),
                    ("efficiency", if_scaled(point.efficiency())),
                ]
            }));
        }
    }
    rows
}
