//! How far the rivals' answers lie apart, and how that grows with the distance from the runs.

use std::collections::BTreeMap;

use super::point::{Dimension, Point};
use super::range::CalibratedRange;
use super::rivals::{Times, Weighted, central, mean_between};
use crate::error::Result;

/// How far nine tenths of the rivals' weight reach from their central time, as logarithms.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Spread {
    pub below: f64,
    pub above: f64,
}

impl Spread {
    /// A few rivals may give a part of the frame no time at all, and a logarithm must be finite.
    pub const WIDEST: f64 = 10.0;

    /// That of `times`, which it sorts.
    pub fn of(times: &mut [Weighted]) -> Self {
        let central_ms = central(times);
        let log_ratio = |long: f64, short: f64| {
            if long > short { (long / short).ln().min(Self::WIDEST) } else { 0.0 }
        };
        // The 5th and the 95th percentile, without their corners.
        Self {
            below: log_ratio(central_ms, mean_between(times, [0.025, 0.075])),
            above: log_ratio(mean_between(times, [0.925, 0.975]), central_ms),
        }
    }

    /// Combines each side with that of `other`.
    pub fn with(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self { below: combine(self.below, other.below), above: combine(self.above, other.above) }
    }

    pub fn width(self) -> f64 {
        self.below + self.above
    }
}

/// What the rivals have a say in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    /// All of a frame whose render time follows from its volume.
    Frame,
    /// What follows render times that were given.
    Compositing,
}

impl Part {
    pub const ALL: [Self; 2] = [Self::Frame, Self::Compositing];

    /// The share of the render that it holds. Compositing may take next to no time, and a factor
    /// on that alone could not say what the rivals leave open.
    pub fn render_share(self) -> f64 {
        match self {
            Self::Frame => 1.0,
            Self::Compositing => 0.05,
        }
    }

    /// Its time for one rival.
    pub fn of(self, times: &Times) -> Weighted {
        let ms = self.render_share() * times.render_ms + times.composite_ms;
        Weighted { weight: times.weight, ms }
    }
}

/// One end of the runs' range on one axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Side {
    pub axis: Dimension,
    pub is_above: bool,
}

impl Side {
    pub fn all() -> impl Iterator<Item = Self> {
        Dimension::ALL
            .into_iter()
            .flat_map(|axis| [false, true].map(|is_above| Self { axis, is_above }))
    }
}

/// What the spread has grown by at one, two and more doublings past each side. It never falls.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Growth(pub BTreeMap<(Part, Side), Vec<Spread>>);

/// A point, as seen from the runs.
pub(crate) struct Beyond {
    /// The nearest point within their range, if it is not there itself.
    pub nearest: Option<Point>,
    /// What the way from there adds to the rivals' spread.
    pub growth: Spread,
}

impl Growth {
    /// Widens it to hold these `steps` past `side`, and all steps before each.
    pub fn include(&mut self, part: Part, side: Side, steps: &[Spread]) {
        let own = self.0.entry((part, side)).or_default();
        own.resize(own.len().max(steps.len()), Spread::default());
        let mut widest = Spread::default();
        for (at, step) in own.iter_mut().enumerate() {
            let new = steps.get(at).copied().unwrap_or_default();
            widest = widest.with(*step, f64::max).with(new, f64::max);
            *step = widest;
        }
    }

    fn at(&self, part: Part, side: Side, doublings: f64) -> Spread {
        let steps = self.0.get(&(part, side)).map_or(&[][..], Vec::as_slice);
        let step = |whole: f64| match (whole as usize).min(steps.len()) {
            0 => Spread::default(),
            count => steps[count - 1],
        };
        let interpolate = |before: f64, after: f64| before + doublings.fract() * (after - before);
        step(doublings.floor()).with(step(doublings.ceil()), interpolate)
    }

    /// Where `point` lies from the runs' `range`. Each axis adds its growth, so none cancels another.
    pub fn beyond(&self, part: Part, point: &Point, range: &CalibratedRange) -> Result<Beyond> {
        let mut beyond = Beyond { nearest: None, growth: Spread::default() };
        for axis in Dimension::ALL {
            let Some((value, [low, high])) = point.on(axis).zip(range.along(axis.name())) else {
                continue;
            };
            let back = value.clamp(low, high) / value;
            if back != 1.0 {
                let more = self.at(part, Side { axis, is_above: back < 1.0 }, back.log2().abs());
                let from = beyond.nearest.unwrap_or_else(|| point.clone());
                beyond.nearest = Some(from.moved(axis, back)?);
                beyond.growth = beyond.growth.with(more, |sum, more| sum + more);
            }
        }
        Ok(beyond)
    }
}
