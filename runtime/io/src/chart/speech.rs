//! A chart in words, for a screen reader.

use super::{Chart, Mark, Point, Series};
use crate::digits::three_digits;
use crate::markup::escaped;

fn place((x, y): &Point) -> String {
    let x = if x.fract() == 0.0 { x.to_string() } else { three_digits(*x) };
    format!("{} at {x}", three_digits(*y))
}

fn sentence(series: &Series) -> Option<String> {
    let (first, last) = series.points.first().zip(series.points.last())?;
    let lowest = series.points.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
    let highest = series.points.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let course = match series.mark {
        _ if first == last && lowest == highest => place(first),
        Mark::Stroke { .. } if lowest.1 < first.1.min(last.1) => {
            format!("from {} down to {}, and on to {}", place(first), place(lowest), place(last))
        }
        Mark::Stroke { .. } => {
            format!("from {} to {}", place(first), place(last))
        }
        _ => format!("between {} and {}", place(lowest), place(highest)),
    };
    Some(format!("{}: {course}.", series.label))
}

impl Chart {
    /// Its `svg` as an image with a name and a description.
    pub(super) fn described(&self, svg: &str) -> String {
        let labelled = self.series.iter().filter(|series| !series.label.is_empty());
        let mut sentences = vec![format!("{}, against {}.", self.y.title(), self.x.title())];
        sentences.extend(labelled.filter_map(sentence));
        sentences.extend(self.notes.iter().cloned());
        let [title, description] = [&self.title, &sentences.join(" ")].map(|text| escaped(text));
        let opening = format!(
            " data-made-by=\"framecast\" role=\"img\" aria-label=\"{title}\">\n<title>{title}</title>\n<desc>{description}</desc>"
        );
        svg.replacen('>', &opening, 1)
    }
}
