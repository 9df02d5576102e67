//! Asking the rivals about points beyond the runs, to see how far they part there.

use framecast_core::compositor::Compositor;
use framecast_core::settings::MOST_RANKS;

use super::ensemble::Ensemble;
use super::observed::Observed;
use super::problem::JacobianRow;
use super::terms::Term;
use crate::cluster::{Dimension, Growth, Part, Point, Side, Spread, central};
use crate::error::Result;
use crate::evidence::spread_of_trend;

/// Sizes and rates are probed over this many doublings, and ranks as far as they go.
const MOST_DOUBLINGS: u32 = 9;

/// The rivals, and the runs from which probes start.
pub(super) struct Probes<'p> {
    pub ensemble: &'p Ensemble,
    pub terms: &'p [Term],
    /// With the constants at which the critical path is held.
    pub compositor: Compositor,
    /// One of each setting, by their ranks. Their volumes give their render times, where they can.
    pub runs: Vec<Observed>,
}

impl Probes<'_> {
    fn row(&self, point: &Point) -> JacobianRow {
        JacobianRow::new(point, self.terms, &self.compositor.constants, 1.0)
    }

    /// The rivals' spread on the whole frame at `point`.
    pub fn spread(&self, point: &Point) -> Spread {
        self.ensemble.spread(Part::Frame, &self.row(point), self.terms)
    }

    /// `point`, moved along `axis`. Render times that were given shrink as the ranks grow.
    pub fn moved(&self, point: &Point, axis: Dimension, factor: f64) -> Result<Point> {
        let moved = point.clone().moved(axis, factor)?;
        let render_ms = point.render_ms(&self.compositor.constants);
        match axis {
            Dimension::Ranks if !point.is_modelled() => moved.with_slowest(render_ms / factor),
            Dimension::Pixels if !point.is_modelled() => moved.with_slowest(render_ms * factor),
            _ => Ok(moved),
        }
    }

    /// The rows at each doubling from `start` past `side`. They end where a render would take a day.
    fn ladder(&self, start: &Point, side: Side) -> Vec<JacobianRow> {
        let ranks = start.settings.ranks;
        let doublings = match side {
            Side { axis: Dimension::Ranks, is_above: true } => {
                (2 * MOST_RANKS / (ranks + 1)).ilog2()
            }
            Side { axis: Dimension::Ranks, is_above: false } => ranks.next_power_of_two().ilog2(),
            _ => MOST_DOUBLINGS,
        };
        let step: f64 = if side.is_above { 2.0 } else { 0.5 };
        let point = |count: u32| self.moved(start, side.axis, step.powi(count as i32)).ok();
        (1..=doublings).map_while(point).map(|point| self.row(&point)).collect()
    }

    /// What the spread of `part` has grown by from `first` to each row of its `ladder`.
    fn climb(
        &self,
        part: Part,
        axis: Dimension,
        first: &JacobianRow,
        ladder: &[JacobianRow],
    ) -> Vec<Spread> {
        let central_ms = |row| central(&mut self.ensemble.times(part, row, self.terms));
        // An answer adds the spread at the nearest point within the runs itself.
        let within = Spread::of(&mut self.ensemble.times(part, first, self.terms));
        let step = |(row, doublings): (_, u32)| {
            let mut spread = self.ensemble.spread(part, row, self.terms);
            if axis == Dimension::Ranks {
                let log_change = (central_ms(row) / central_ms(first)).ln();
                let trend = spread_of_trend(part, log_change, doublings.into());
                spread = spread.with(trend, f64::hypot);
            }
            spread.with(within, |spread, within| spread - within)
        };
        ladder.iter().zip(1..).map(step).collect()
    }

    /// How the spread of each of `parts` grows past each side of the runs.
    pub fn growth(&self, parts: &[Part]) -> Result<Growth> {
        let points = self.runs.iter().map(|run| run.point(self.compositor));
        let points = points.collect::<Result<Vec<_>>>()?;
        let mut growth = Growth::default();
        for side in Side::all() {
            for start in outermost(&points, side) {
                let first = self.row(start);
                let ladder = self.ladder(start, side);
                for part in parts {
                    growth.include(*part, side, &self.climb(*part, side.axis, &first, &ladder));
                }
            }
        }
        Ok(growth)
    }
}

/// The first and the last of the `points` that lie on `side` of their range.
fn outermost(points: &[Point], side: Side) -> Vec<&Point> {
    let places = points.iter().filter_map(|point| point.on(side.axis));
    let Some(edge) = places.reduce(if side.is_above { f64::max } else { f64::min }) else {
        return Vec::new();
    };
    let is_on_edge = |place: f64| (place / edge - 1.0).abs() < 1e-6;
    let mut on_edge = points.iter().filter(|point| point.on(side.axis).is_some_and(is_on_edge));
    on_edge.next().into_iter().chain(on_edge.next_back()).collect()
}
