//! Small charts side by side, as SVG.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::sheet::Spread;

const PANEL: (u32, u32) = (430, 300);
const LINE: u32 = 24;
/// Okabe and Ito's, which people with any common colour blindness tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(0, 0, 0),
];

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

fn label(value: f64) -> String {
    match value.abs() {
        1e5.. => format!("{value:.0e}"),
        _ => format!("{value:.2e}").parse::<f64>().unwrap_or(value).to_string(),
    }
}

fn span(values: impl Iterator<Item = f64>) -> std::ops::Range<f64> {
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v)));
    let margin = (0.04 * (high - low)).max(1e-3);
    if low <= high { low - margin..high + margin } else { 0.0..1.0 }
}

impl Panel {
    fn points(&self) -> impl Iterator<Item = (f64, f64)> {
        let lines = self.series.iter().flat_map(|series| &series.line);
        let dots = self.series.iter().flat_map(|series| series.dots.iter().copied());
        lines
            .flat_map(|(x, spread)| spread.0.map(|y| (*x, y)))
            .chain(dots)
            .filter(|(_, y)| y.is_finite())
    }

    fn draw(&self, area: &DrawingArea<SVGBackend<'_>, Shift>) -> Result<()> {
        let xs = span(self.points().map(|(x, _)| x));
        let logs = span(self.points().filter(|(_, y)| *y > 0.0).map(|(_, y)| y.log10()));
        // A logarithmic axis has ticks only at powers of ten, and needs two.
        if !self.is_log || logs.end.floor() <= logs.start.ceil() {
            let ys = span(self.points().map(|(_, y)| y));
            return self.draw_on(area, xs, ys.clone(), ys);
        }
        let ys = 10_f64.powf(logs.start)..10_f64.powf(logs.end);
        self.draw_on(area, xs, ys.clone().log_scale(), ys)
    }

    fn draw_on<Y>(
        &self,
        area: &DrawingArea<SVGBackend<'_>, Shift>,
        xs: std::ops::Range<f64>,
        axis: Y,
        ys: std::ops::Range<f64>,
    ) -> Result<()>
    where
        Y: plotters::coord::ranged1d::AsRangedCoord<Value = f64>,
        Y::CoordDescType: plotters::coord::ranged1d::ValueFormatter<f64>,
    {
        let mut chart = ChartBuilder::on(area)
            .caption(&self.title, ("sans-serif", 17))
            .margin(10)
            .x_label_area_size(38)
            .y_label_area_size(62)
            .build_cartesian_2d(xs, axis)?;
        chart
            .configure_mesh()
            .x_desc(self.axes[0])
            .y_desc(self.axes[1])
            .x_labels(8)
            .y_labels(7)
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.1))
            .label_style(("sans-serif", 15))
            .x_label_formatter(&|x| label(*x))
            .y_label_formatter(&|y| label(*y))
            .draw()?;
        for (series, colour) in self.series.iter().zip(COLOURS.iter().cycle()) {
            // What the axis cannot show, such as a time below zero, lies on its edge.
            let edge = |at: usize| series.line.iter().map(move |(x, spread)| (*x, spread.0[at]));
            let held = |(x, y): (f64, f64)| (x, y.max(ys.start).min(ys.end));
            let band = Vec::from_iter(edge(1).chain(edge(2).rev()).map(held));
            chart.draw_series([Polygon::new(band, colour.mix(0.15))])?;
            chart.draw_series(LineSeries::new(edge(0).map(held), colour.stroke_width(2)))?;
            chart.draw_series(
                series.dots.iter().map(|dot| Circle::new(held(*dot), 2, colour.filled())),
            )?;
        }
        Ok(())
    }
}

/// The `panels`, three abreast, under a `caption` and a `legend`.
pub fn svg(caption: &str, legend: &[String], panels: &[Panel]) -> Result<String> {
    let (mut svg, rows) = (String::new(), panels.len().div_ceil(3));
    {
        let size = (3 * PANEL.0, 2 * LINE + 8 + rows as u32 * PANEL.1);
        let canvas = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        canvas.fill(&WHITE)?;
        let font = ("sans-serif", 18).into_font();
        canvas.draw(&Text::new(caption, (14, 10), font.clone()))?;
        let (mut x, y) = (14, LINE as i32 + 12);
        for (name, colour) in legend.iter().zip(COLOURS.iter().cycle()) {
            canvas.draw(&Rectangle::new([(x, y), (x + 12, y + 12)], colour.filled()))?;
            canvas.draw(&Text::new(name.as_str(), (x + 18, y), font.clone()))?;
            x += 44 + 8 * name.chars().count() as i32;
        }
        let areas = canvas.split_vertically(2 * LINE + 8).1.split_evenly((rows, 3));
        panels.iter().zip(&areas).try_for_each(|(panel, area)| panel.draw(area))?;
        canvas.present()?;
    }
    Ok(svg)
}
