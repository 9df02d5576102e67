//! The one chart, as SVG.

mod axis;
mod speech;

use std::collections::HashSet;

use framecast_core::statistics::rounded;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::markup::writable;
pub use axis::Axis;
pub use plotters::style::RGBColor as Colour;

/// Why a chart could not be drawn.
pub type Error = DrawingAreaErrorKind<std::io::Error>;
type Result<T> = std::result::Result<T, Error>;

/// Okabe and Ito's colours, which the colour-blind tell apart, and a grey.
pub const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    INK,
    RGBColor(140, 140, 140),
];
/// A line for each of those, so that they can be told apart in grey too.
pub const LINES: [Mark; 8] = [
    Mark::Stroke { width: 3, dash_and_gap: None },
    Mark::Stroke { width: 2, dash_and_gap: Some([11, 4]) },
    Mark::Stroke { width: 2, dash_and_gap: Some([2, 3]) },
    Mark::Stroke { width: 1, dash_and_gap: None },
    Mark::Stroke { width: 4, dash_and_gap: Some([8, 8]) },
    Mark::Stroke { width: 3, dash_and_gap: Some([20, 3]) },
    Mark::Stroke { width: 3, dash_and_gap: Some([3, 6]) },
    Mark::Stroke { width: 1, dash_and_gap: Some([5, 3]) },
];
/// The colour of text.
pub const INK: RGBColor = RGBColor(30, 35, 40);
const GRID: RGBColor = RGBColor(226, 229, 233);
/// In plotters' unit, which is 1.24 to a pixel.
const FONT_SIZE: f64 = 16.0;
/// About what a letter of that size takes, and a line. The viewer has the font, so it is not known.
const LETTER: i32 = 7;
const BOLD_LETTER: i32 = 8;
const LINE: i32 = 19;
const MARGIN: i32 = 10;
const SWATCH: i32 = 34;

/// A place along x and y.
pub type Point = (f64, f64);

/// How a series is drawn.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Mark {
    /// A line of so many pixels.
    Stroke {
        width: u32,
        dash_and_gap: Option<[u32; 2]>,
    },
    /// A filled polygon, with this opacity.
    Area(f64),
    /// For what was measured, and nothing else.
    Dots,
    Rings,
    Crosses,
    /// A large ring.
    Pointer,
}

impl Mark {
    /// The usual line.
    pub const LINE: Self = Self::Stroke { width: 2, dash_and_gap: None };
    /// That of a target or a reference.
    pub const DASHES: Self = Self::Stroke { width: 2, dash_and_gap: Some([6, 4]) };
}

/// Points that are drawn in one way.
#[allow(missing_docs)]
pub struct Series {
    /// An empty one is left out of the legend.
    pub label: String,
    pub colour: RGBColor,
    pub mark: Mark,
    pub points: Vec<Point>,
}

/// Series on two axes.
#[allow(missing_docs)]
pub struct Chart {
    /// What it shows, and which way is better.
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// Paragraphs below it.
    pub notes: Vec<String>,
}

type Canvas<'c> = DrawingArea<SVGBackend<'c>, Shift>;

impl Series {
    /// A series through `points`.
    pub fn new(
        label: impl Into<String>,
        colour: RGBColor,
        mark: Mark,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        Self { label: label.into(), colour, mark, points: points.into_iter().collect() }
    }

    /// Draws it through `places`, which are pixels.
    fn draw(&self, canvas: &Canvas<'_>, mut places: Vec<(i32, i32)>) -> Result<()> {
        match self.mark {
            Mark::Stroke { .. } | Mark::Area(_) => places.dedup(),
            _ => {
                let mut drawn = HashSet::new();
                places.retain(|place| drawn.insert(*place));
            }
        }
        let (stroke, fill) = (self.colour.stroke_width(2), self.colour.filled());
        let circles = |radius: i32, style: ShapeStyle| {
            places.iter().try_for_each(|place| canvas.draw(&Circle::new(*place, radius, style)))
        };
        match self.mark {
            Mark::Stroke { .. } if places.len() == 1 => circles(4, stroke),
            Mark::Stroke { width, dash_and_gap } => {
                let style = self.colour.stroke_width(width);
                match dash_and_gap {
                    Some([dash, gap]) => {
                        canvas.draw(&DashedPathElement::new(places, dash, gap, style))
                    }
                    None => canvas.draw(&PathElement::new(places, style)),
                }
            }
            Mark::Area(opacity) => canvas.draw(&Polygon::new(places, self.colour.mix(opacity))),
            Mark::Dots => circles(3, fill),
            Mark::Rings => circles(3, self.colour.stroke_width(1)),
            Mark::Pointer => circles(7, stroke),
            Mark::Crosses => {
                places.iter().try_for_each(|place| canvas.draw(&Cross::new(*place, 3, self.colour)))
            }
        }
    }

    fn swatch(&self, x: i32, y: i32) -> Vec<(i32, i32)> {
        let end = x + SWATCH - 5;
        match self.mark {
            Mark::Stroke { .. } => vec![(x, y), (end, y)],
            Mark::Area(_) => vec![(x, y - 5), (end, y - 5), (end, y + 5), (x, y + 5)],
            _ => vec![(i32::midpoint(x, end), y)],
        }
    }
}

fn font() -> TextStyle<'static> {
    ("sans-serif", FONT_SIZE).into_font().color(&INK)
}

fn write(canvas: &Canvas<'_>, text: &str, place: (i32, i32)) -> Result<()> {
    // The back end escapes markup.
    canvas.draw_text(&writable(text), &font().pos(Pos::new(HPos::Left, VPos::Center)), place)
}

/// `text` in lines of up to `letters`, where its words allow.
fn wrapped(text: &str, letters: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < letters)
        {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

/// `label`, cut short if it would run off a chart of this width.
fn fitted(label: &str, width: i32) -> String {
    let letters = ((width - 2 * MARGIN - SWATCH) / LETTER) as usize;
    match label.chars().count() > letters {
        true => label.chars().take(letters - 1).chain(['…']).collect(),
        false => label.to_owned(),
    }
}

impl Chart {
    fn title_lines(&self, width: i32) -> Vec<String> {
        wrapped(&self.title, ((width - 2 * MARGIN) / BOLD_LETTER) as usize)
    }

    fn title_bottom(&self, width: i32) -> i32 {
        MARGIN + LINE * self.title_lines(width).len() as i32
    }

    /// Each labelled series, with the place of its entry in a legend of this width.
    fn legend(&self, width: i32) -> Vec<(&Series, (i32, i32))> {
        let (mut x, mut y) = (MARGIN, self.title_bottom(width) + LINE / 2);
        let shown = self.series.iter().filter(|s| !s.label.is_empty() && !s.points.is_empty());
        let place = |series: &Series| {
            let length = SWATCH + LETTER * (series.label.chars().count() as i32 + 2);
            if x > MARGIN && x + length > width {
                (x, y) = (MARGIN, y + LINE);
            }
            x += length;
            (x - length, y)
        };
        shown.clone().zip(shown.map(place)).collect()
    }

    fn note_lines(&self, width: i32) -> Vec<String> {
        let letters = ((width - 2 * MARGIN) / LETTER) as usize;
        self.notes.iter().flat_map(|note| wrapped(note, letters)).collect()
    }

    /// The heights that the title and the legend above the axes, and the notes below them take.
    fn top_and_bottom(&self, width: i32) -> (i32, i32) {
        let top =
            self.legend(width).last().map_or(self.title_bottom(width), |(_, (_, y))| y + LINE);
        (top, MARGIN + LINE * self.note_lines(width).len() as i32)
    }

    fn draw(&self, canvas: &Canvas<'_>) -> Result<()> {
        let (width, height) = canvas.dim_in_pixel();
        let (top, bottom) = self.top_and_bottom(width as i32);
        let mut frame = ChartBuilder::on(canvas)
            .margin_top(top)
            .margin_bottom(bottom)
            .margin_left(4)
            .margin_right(2 * MARGIN)
            .x_label_area_size(42)
            .y_label_area_size(60)
            .build_cartesian_2d(self.x.clone(), self.y.clone())?;
        frame
            .configure_mesh()
            .x_desc(self.x.title())
            .y_desc(self.y.title())
            .x_label_formatter(&tick_label)
            .y_label_formatter(&tick_label)
            .label_style(font())
            .bold_line_style(GRID)
            .axis_style(INK)
            .draw()?;
        let (left, above) = canvas.get_base_pixel();
        for series in self.series.iter().filter(|series| !series.points.is_empty()) {
            let places = series.points.iter().map(|point| frame.backend_coord(point));
            series.draw(canvas, places.map(|(x, y)| (x - left, y - above)).collect())?;
        }
        for (series, (x, y)) in self.legend(width as i32) {
            series.draw(canvas, series.swatch(x, y))?;
            write(canvas, &fitted(&series.label, width as i32), (x + SWATCH, y))?;
        }
        for (text, line) in self.title_lines(width as i32).iter().zip(0..) {
            let style = ("sans-serif", FONT_SIZE, FontStyle::Bold).into_font().color(&INK);
            canvas.draw_text(&writable(text), &style, (MARGIN, MARGIN + LINE * line))?;
        }
        for (note, line) in self.note_lines(width as i32).iter().zip(1..) {
            write(canvas, note, (MARGIN, height as i32 - bottom + LINE * line - LINE / 4))?;
        }
        Ok(())
    }

    /// The SVG document. The axes take `height`, and the legend and the notes add to that.
    pub fn svg(&self, [width, height]: [i32; 2]) -> Result<String> {
        let (top, bottom) = self.top_and_bottom(width);
        let svg = document([width, top + height + bottom], |canvas| self.draw(canvas))?;
        Ok(self.described(&svg))
    }
}

fn tick_label(tick: &f64) -> String {
    let tick = rounded((tick * 1e12).round() / 1e12) + 0.0;
    if tick.abs() < 1e5 { tick.to_string() } else { format!("{tick:e}") }
}

fn document(
    [width, height]: [i32; 2],
    draw: impl FnOnce(&Canvas<'_>) -> Result<()>,
) -> Result<String> {
    let mut svg = String::new();
    {
        let canvas =
            SVGBackend::with_string(&mut svg, (width as u32, height as u32)).into_drawing_area();
        canvas.fill(&WHITE)?;
        draw(&canvas)?;
        canvas.present()?;
    }
    Ok(svg)
}

/// One SVG document with `charts` of this size, three abreast, under a `caption`.
pub fn panels(caption: &str, charts: &[Chart], [width, height]: [i32; 2]) -> Result<String> {
    let rows = charts.len().div_ceil(3);
    document([3 * width, 2 * LINE + rows as i32 * height], |canvas| {
        write(canvas, caption, (MARGIN, LINE))?;
        let areas = canvas.split_vertically(2 * LINE).1.split_evenly((rows, 3));
        charts.iter().zip(&areas).try_for_each(|(chart, area)| chart.draw(area))
    })
}
