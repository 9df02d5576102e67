//! The experiments' small charts, side by side.

use anyhow::Result;
use framecast_io::chart::{self, Axis, COLOURS, Chart, Mark};

use super::sheet::Spread;

const PANEL_SIZE: [i32; 2] = [430, 380];

/// What is drawn in one colour.
#[derive(Default)]
pub struct Series {
    /// A line through the medians, in a band from the least to the greatest.
    pub line: Vec<(f64, Spread)>,
    /// Measurements.
    pub dots: Vec<(f64, f64)>,
}

/// One chart. Its series have the colours of the legend, in its order.
pub struct Panel {
    pub title: String,
    /// What lies along x and along y.
    pub axes: [&'static str; 2],
    /// Whether y is drawn by its logarithm, if it spans enough for that.
    pub is_log: bool,
    pub series: Vec<Series>,
}

impl Panel {
    fn chart(&self, legend: &[String]) -> Chart {
        let mut series = Vec::new();
        for ((own, name), colour) in self.series.iter().zip(legend).zip(COLOURS.into_iter().cycle())
        {
            let edge = |at: usize| {
                let points = own.line.iter().map(move |(x, spread)| (*x, spread.0[at]));
                points.filter(|(_, y)| y.is_finite())
            };
            series.extend([
                chart::Series::new("", colour, Mark::Area(0.15), edge(1).chain(edge(2).rev())),
                chart::Series::new(name, colour, Mark::LINE, edge(0)),
                chart::Series::new("", colour, Mark::Dots, own.dots.clone()),
            ]);
        }
        let points = || series.iter().flat_map(|series| &series.points);
        let x = Axis::around(self.axes[0], points().map(|(x, _)| *x));
        let ys = points().map(|(_, y)| *y);
        let y = if self.is_log {
            Axis::times(self.axes[1], ys)
        } else {
            Axis::around(self.axes[1], ys)
        };
        Chart { title: self.title.clone(), x, y, series, notes: Vec::new() }
    }
}

/// The `panels`, three abreast, under a `caption`. The `legend` names each one's series.
pub fn svg(caption: &str, legend: &[String], panels: &[Panel]) -> Result<String> {
    let charts = Vec::from_iter(panels.iter().map(|panel| panel.chart(legend)));
    Ok(chart::panels(caption, &charts, PANEL_SIZE)?)
}
