//! The runs as a scaling study: speed-up, efficiency, scatter and residuals.

use std::io::Write;

use anyhow::Result;
use framecast::{ScalingCurve, ScalingPoint, Settings};
use framecast_io::counts::counted;
use framecast_io::digits::{ms, short};
use framecast_io::request::calibrate::Study;
use framecast_io::request::calibrate::record::{named, run_rows};
use framecast_io::terminal::printable;
use framecast_io::writer::{Cells, Format, write_rows};

const LEGEND: &str = "A frame is the mean of its runs without outliers, and a residual is the fit over one run, less 1.";

/// The same rows as one JSON value.
pub fn json_array(study: &Study) -> Result<String> {
    let mut lines = Vec::new();
    write_rows(&mut lines, Format::Json, run_rows(study))?;
    Ok(format!("[{}]", String::from_utf8(lines)?.trim_end().replace('\n', ",")))
}

/// As in `4 nodes`, or `8 ranks on 2 nodes`.
fn count(settings: &Settings) -> String {
    let nodes = counted(settings.nodes(), "node");
    match settings.ranks() == settings.nodes() {
        true => nodes,
        false => format!("{} on {nodes}", counted(settings.ranks(), "rank")),
    }
}

/// The columns that some point has a use for.
#[derive(Clone, Copy)]
struct Shown {
    ranks: bool,
    scatter: bool,
    speedup: bool,
}

impl Shown {
    fn of(study: &Study) -> Self {
        let points = || study.curves.iter().flat_map(ScalingCurve::points);
        Self {
            ranks: points().any(|point| point.settings().ranks_per_node() > 1),
            scatter: points().any(|point| point.scatter().is_some()),
            speedup: true,
        }
    }
}

/// The measured time of `point`, and how the fit misses each of its runs.
fn point_cells(study: &Study, point: &ScalingPoint, shown: Shown) -> Cells<'static> {
    let residual = |index: &usize| format!("{:+.1}%", 100.0 * study.fit.residuals()[*index]);
    let mut cells = vec![("nodes", point.settings().nodes().into())];
    if shown.ranks {
        cells.push(("ranks", point.settings().ranks().into()));
    }
    cells.push(("frame, ms", ms(point.frame()).into()));
    if shown.scatter {
        cells.push(("scatter, %", point.scatter().map(|own| format!("{:.1}", 100.0 * own)).into()));
    }
    if shown.speedup {
        cells.push(("speed-up", short(point.speedup()).into()));
        cells.push(("efficiency, %", format!("{:.0}", 100.0 * point.efficiency()).into()));
    }
    cells.push(("residuals", Vec::from_iter(point.runs().iter().map(residual)).join(" ").into()));
    cells
}

/// A table for each curve, and one for all settings that ran on a single count.
pub fn write_for_people(study: &Study, out: &mut impl Write) -> std::io::Result<()> {
    let shown = Shown::of(study);
    let mut alone = Vec::new();
    for (curve, name) in named(study) {
        if let [point] = curve.points() {
            let mut cells = point_cells(study, point, Shown { speedup: false, ..shown });
            cells.extend((!name.is_empty()).then(|| ("settings", name.into())));
            alone.push(cells);
            continue;
        }
        let title = if name.is_empty() { name } else { format!("{}. ", printable(&name)) };
        let base = count(curve.base().settings());
        writeln!(out, "{title}Speed-up and efficiency are against {base}, the smallest count.")?;
        let rows = curve.points().iter().map(|point| point_cells(study, point, shown));
        write_rows(out, Format::Table, rows.collect())?;
        writeln!(out)?;
    }
    if !alone.is_empty() {
        writeln!(
            out,
            "These have no speed-up, since no other count is known to have run the same job."
        )?;
        write_rows(out, Format::Table, alone)?;
        writeln!(out)?;
    }
    writeln!(out, "{LEGEND}\n")
}
