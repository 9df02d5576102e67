//! What timed bricks say about the level of another.
//!
//! Where empty space is skipped, levels follow no bell: many are near 0, and none is much above a
//! full brick's. So a level that is not known is drawn from those that are, by inverse distance.

use framecast_core::partition::Brick;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::mean::Mean;

/// So many timed bricks of lower counts, and of higher ones, are asked beside the count's own.
const OTHER_COUNTS: usize = 48;
/// A brick's level is drawn from so many of the nearest.
const NEAREST: usize = 8;
/// What is added to each squared distance, so that no weight is infinite.
const SOFTENING: f64 = 0.02;
/// The squared distance of bricks whose counts are a doubling apart.
const PER_SQUARED_DOUBLING: f64 = 0.3;
/// A brick that is further away than this says no less.
const FAR: f64 = 4.0;
/// The weights fall with this power of the squared distance.
const FALL_OFF: i32 = 4;
/// Bricks share a pattern up to this squared distance.
const SAME_PATTERN: f64 = 0.3;
/// Levels change smoothly from brick to brick, so a draw goes only so far from their mean to a neighbour's.
const DRAW_REACH: f64 = 0.5;
/// Where levels are uneven, one that is a brick away from all others may be off by this share more.
const BEYOND_NEIGHBOURS: f64 = 0.35;
/// A single neighbour's level is taken to be off by this much, as a logarithm.
const ASSUMED_SCATTER: f64 = 0.25;
/// The weight of the belief that levels are as uneven as can be.
const UNEVEN_WEIGHT: f64 = 0.3;

pub(super) struct TimedBrick {
    voxels: Brick,
    pub doublings: f64,
    pub level: f64,
    /// Each view that was timed, with the logarithm of what the level leaves of its time.
    pub residuals: Vec<(usize, f64)>,
}

impl TimedBrick {
    pub fn new(voxels: Brick, doublings: f64) -> Self {
        Self { voxels, doublings, level: 1.0, residuals: Vec::new() }
    }

    /// The squared distance to another brick, with their mean sides as the unit.
    fn distance(&self, other: &Brick, doublings: f64) -> f64 {
        let own = &self.voxels;
        let along = |axis: usize| {
            let side = f64::from(own.size()[axis] + other.size()[axis]) / 2.0;
            let low = f64::from(own.low[axis].abs_diff(other.low[axis])) / side;
            let high = f64::from(own.high[axis].abs_diff(other.high[axis])) / side;
            (low * low + high * high) / 2.0
        };
        (0..3).map(along).sum::<f64>() + PER_SQUARED_DOUBLING * (self.doublings - doublings).powi(2)
    }
}

/// The timed bricks of one count, and of those around it.
pub(super) struct Neighbours<'n> {
    bricks: &'n [TimedBrick],
    doublings: f64,
    /// The standard deviation of their levels over their root mean square, from 0 to 1.
    pub unevenness: f64,
}

/// A timed brick, as another sees it.
struct Neighbour<'n> {
    brick: &'n TimedBrick,
    /// Squared.
    distance: f64,
    weight: f64,
}

/// What a brick's level may be.
pub(super) struct Guess<'g> {
    /// The nearest timed bricks but itself.
    nearest: Vec<Neighbour<'g>>,
    /// The squared distance to the nearest timed brick, which may be itself.
    pub distance: f64,
    /// It is 1 if no other brick is timed.
    pub mean: f64,
    /// The variance of the level's logarithm. It is infinite if no other brick is timed.
    pub log_variance: f64,
    /// The share by which it may lie beyond what the neighbours say.
    beyond: f64,
}

/// A draw from −1 to 1 with a variance of 1/6, which is near enough to normal.
pub(super) fn triangular(random: &mut ChaCha8Rng) -> f64 {
    random.random::<f64>() - random.random::<f64>()
}

impl<'n> Neighbours<'n> {
    /// `all` are in the order of their counts.
    pub fn among(all: &'n [TimedBrick], doublings: f64) -> Self {
        let first = all.partition_point(|other| other.doublings < doublings);
        let end = all.partition_point(|other| other.doublings <= doublings);
        let bricks = &all[first.saturating_sub(OTHER_COUNTS)..all.len().min(end + OTHER_COUNTS)];
        let moment = |power: i32| {
            Mean::from_iter(bricks.iter().map(|own| (own.level.powi(power), 1.0))).value()
        };
        let variance = (1.0 - moment(1).powi(2) / moment(2)).max(0.0);
        let variance = Mean::from_iter([(variance, bricks.len() as f64), (1.0, UNEVEN_WEIGHT)]);
        Self { bricks, doublings, unevenness: variance.value().sqrt() }
    }

    /// The doublings to the nearest count that has times.
    pub fn doublings_away(&self) -> f64 {
        let away = self.bricks.iter().map(|other| (other.doublings - self.doublings).abs());
        away.fold(f64::INFINITY, f64::min)
    }

    pub fn guess(&self, voxels: &Brick) -> Guess<'n> {
        let all = self.bricks.iter().map(|brick| (brick.distance(voxels, self.doublings), brick));
        let mut all = Vec::from_iter(all);
        let distance = all.iter().map(|(distance, _)| *distance).fold(FAR, f64::min);
        all.retain(|(distance, _)| *distance > 0.0);
        if all.len() > NEAREST {
            all.select_nth_unstable_by(NEAREST, |a, b| a.0.total_cmp(&b.0));
        }
        let nearest = Vec::from_iter(all.iter().take(NEAREST).map(|&(distance, brick)| {
            Neighbour { brick, distance, weight: (distance + SOFTENING).powi(-FALL_OFF) }
        }));
        let mean_of = |value: &dyn Fn(f64) -> f64| {
            Mean::from_iter(nearest.iter().map(|own| (value(own.brick.level), own.weight))).value()
        };
        let mean = if nearest.is_empty() { 1.0 } else { mean_of(&|level| level) };
        let log_variance = mean_of(&|level| (level / mean).ln().powi(2))
            + ASSUMED_SCATTER.powi(2) / nearest.len() as f64;
        let beyond = BEYOND_NEIGHBOURS * self.unevenness * distance.min(1.0).sqrt();
        Guess { nearest, distance, mean, log_variance, beyond }
    }
}

impl Guess<'_> {
    /// A factor by which the level may be off the mean.
    pub fn draw(&self, random: &mut ChaCha8Rng) -> f64 {
        let total: f64 = self.nearest.iter().map(|own| own.weight).sum();
        let mut left = total * random.random::<f64>();
        let drawn = self.nearest.iter().find(|own| {
            left -= own.weight;
            left <= 0.0
        });
        let factor = drawn.map_or(1.0, |own| own.brick.level / self.mean);
        (1.0 + DRAW_REACH * (factor - 1.0)) * (1.0 + self.beyond * triangular(random))
    }

    /// The views, residuals and weights of the bricks that all but coincide with it, at this `level`.
    pub fn residuals(&self, level: f64) -> impl Iterator<Item = (usize, f64, f64)> {
        let same = self.nearest.iter().filter(|own| own.distance < SAME_PATTERN);
        same.flat_map(move |Neighbour { brick, distance, .. }| {
            let likeness = (brick.level / level).min(level / brick.level);
            let weight = (1.0 - distance / SAME_PATTERN) * likeness;
            brick.residuals.iter().map(move |&(view, residual)| (view, residual, weight))
        })
    }
}
