//! What the times that were measured say about those that were not.
//!
//! ```text
//! time = (work · speeds) × view × level × pattern × noise
//! ```
//!
//! | Factor | What it holds | Learnt from |
//! |---|---|---|
//! | work · speeds | Geometry | All times, by non-negative least squares |
//! | view | How rays cross the texture's memory | All bricks' times in about that direction |
//! | level | The brick's voxels, which may be skipped or stop rays, and its fit to the caches | Its own times, or else its [`Neighbours`] |
//! | pattern | Where in the brick the visible voxels lie | Its times in nearby views, and those of bricks that all but coincide with it |
//!
//! Slow bricks weigh most, since one of them is the slowest. An empty one has a level near 0.

use framecast_core::nnls::{NormalEquations, dot};
use framecast_core::statistics::mean;

use super::count::Count;
use super::mean::Mean;
use super::neighbours::{Neighbours, TimedBrick};
use super::views::{Views, Work};

/// The weight of the belief that samples take all the time. It decides only where times are few.
const SAMPLES_ALONE_WEIGHT: f64 = 0.1;
/// The weight of the belief that a view adds nothing.
const VIEW_SHRINKAGE: f64 = 2.0;
/// The same for a brick's pattern.
const PATTERN_SHRINKAGE: f64 = 0.5;
/// Times are taken to scatter by this much, as a logarithm, until a few show otherwise.
const ASSUMED_SCATTER: f64 = 0.25;
const ASSUMED_SCATTER_WEIGHT: f64 = 1.0;
/// The noise is that of times with at least this share of the longest in their count.
const CONTENDER_WEIGHT: f64 = 0.4;
/// The levels, and the factors that all bricks share, are each fitted to the other so many times.
const ROUNDS: usize = 3;
pub(super) const SHORTEST_MS: f64 = 1e-3;

struct Observation {
    view: usize,
    work: Work,
    ms: f64,
    readback_ms: f64,
    /// The time that its work and its brick's level give, over the longest such in its count.
    weight: f64,
}

/// One brick's times.
struct Series {
    timed: TimedBrick,
    observations: Vec<Observation>,
}

impl Series {
    /// A brick's level takes up one time's worth of what they say about any other factor.
    fn freedom(&self) -> f64 {
        1.0 - 1.0 / self.observations.len() as f64
    }
}

pub(super) struct Model {
    /// Milliseconds for each of [`Work::terms`].
    speeds: Vec<f64>,
    view_factors: Vec<f64>,
    /// In the order of their counts.
    bricks: Vec<TimedBrick>,
    /// The standard error of the mean of all views' factors, as a logarithm.
    pub view_error: f64,
    /// The factors by which slow bricks' times lay from what their other times gave. There is at least one.
    pub noise: Vec<f64>,
    /// The standard deviation of their logarithm.
    pub noise_scatter: f64,
    pub readback_ms_per_pixel: f64,
}

/// Each time, after its brick's level.
fn levelled(all: &[Series]) -> impl Iterator<Item = (f64, &Observation)> {
    all.iter().flat_map(|own| own.observations.iter().map(|one| (own.timed.level, one)))
}

fn fit_speeds(all: &[Series]) -> Vec<f64> {
    let weighted = |value: &dyn Fn(f64, &Observation) -> f64| {
        Mean::from_iter(levelled(all).map(|(level, one)| (value(level, one), one.weight))).value()
    };
    // Each row is scaled to about 1, so that errors are relative.
    let ms_per_work = weighted(&|level, one| one.ms / level / one.work.rough());
    let row = |one: &Observation| one.work.terms().map(|t| t / one.work.rough() / ms_per_work);
    let mut equations = NormalEquations::new(Work::TERMS);
    for (level, one) in levelled(all) {
        equations.add(&row(one), one.ms / level / one.work.rough() / ms_per_work, one.weight);
    }
    for term in 1..Work::TERMS {
        let mut alone = [0.0; Work::TERMS];
        alone[term] = weighted(&|_, one| row(one)[term]);
        equations.add(&alone, 0.0, SAMPLES_ALONE_WEIGHT);
    }
    equations.solve()
}

/// The standard deviation that these `squares` suggest.
fn scatter(mut squares: Mean) -> f64 {
    squares.add(ASSUMED_SCATTER.powi(2), ASSUMED_SCATTER_WEIGHT);
    squares.value().sqrt()
}

fn series_of(count: &Count) -> impl Iterator<Item = Series> {
    count.timed.keys().map(|&brick| {
        let observations = count.timings_of(brick).map(|(view, timing)| Observation {
            view,
            work: count.work[brick][view],
            ms: timing.ms,
            readback_ms: timing.readback_ms,
            weight: 0.0,
        });
        let timed = TimedBrick::new(count.bricks[brick], count.doublings());
        Series { timed, observations: observations.collect() }
    })
}

impl Model {
    /// Before any time is known: geometry alone, at this speed.
    pub fn assumed(ms_per_sample: f64, views: &Views) -> Self {
        Self {
            speeds: vec![ms_per_sample, ms_per_sample, 0.0, 0.0],
            view_factors: vec![1.0; views.len()],
            bricks: Vec::new(),
            view_error: ASSUMED_SCATTER,
            noise: vec![1.0],
            noise_scatter: ASSUMED_SCATTER,
            readback_ms_per_pixel: 0.0,
        }
    }

    /// Fits the times of `counts`, which come in order. There is no model if they have none.
    pub fn fit<'c>(counts: impl Iterator<Item = &'c Count>, views: &Views) -> Option<Self> {
        let mut all = Vec::from_iter(counts.flat_map(series_of));
        if all.is_empty() {
            return None;
        }
        let mut model = Self::assumed(1.0, views);
        model.fit_levels(&mut all);
        for _ in 0..ROUNDS {
            model.speeds = fit_speeds(&all);
            model.fit_levels(&mut all);
            model.fit_views(&all, views);
            model.fit_levels(&mut all);
        }
        model.fit_noise(&all, views);
        let pixels: f64 =
            levelled(&all).map(|(_, one)| one.weight * f64::from(one.work.pixels)).sum();
        let readback_ms: f64 = levelled(&all).map(|(_, one)| one.weight * one.readback_ms).sum();
        model.readback_ms_per_pixel = readback_ms / pixels.max(1.0);
        for Series { mut timed, observations } in all {
            let residual = |one: &Observation| (one.view, model.residual(timed.level, one));
            timed.residuals = observations.iter().map(residual).collect();
            model.bricks.push(timed);
        }
        Some(model)
    }

    /// The logarithm of what the factors up to its brick's `level` leave of a time.
    fn residual(&self, level: f64, one: &Observation) -> f64 {
        (one.ms / (level * self.plain_ms(one.work, one.view))).ln()
    }

    fn fit_levels(&self, all: &mut [Series]) {
        for Series { timed, observations } in all.iter_mut() {
            timed.level = self.level(observations.iter().map(|one| (one.view, one.work, one.ms)));
            observations
                .iter_mut()
                .for_each(|one| one.weight = timed.level * self.geometric_ms(one.work));
        }
        for count in all.chunk_by_mut(|a, b| a.timed.doublings == b.timed.doublings) {
            let most = levelled(count).map(|(_, one)| one.weight).fold(0.0, f64::max);
            count
                .iter_mut()
                .flat_map(|own| &mut own.observations)
                .for_each(|one| one.weight /= most);
        }
    }

    fn fit_views(&mut self, all: &[Series], views: &Views) {
        let mut own = vec![Mean::default(); views.len()];
        for series in all {
            for one in &series.observations {
                let effect =
                    self.residual(series.timed.level, one) + self.view_factors[one.view].ln();
                own[one.view].add(effect, one.weight * series.freedom());
            }
        }
        let pooled = Vec::from_iter(views.likeness.iter().map(|likeness| {
            let like = own.iter().zip(likeness);
            Mean::from_iter(like.map(|(mean, share)| (mean.value(), share * mean.weight)))
        }));
        self.view_factors = pooled.iter().map(|mean| mean.shrunk(VIEW_SHRINKAGE).exp()).collect();

        let seen = own.iter().filter(|mean| mean.weight > 0.0);
        let squares = Mean::from_iter(seen.map(|mean| (mean.value().powi(2), 1.0)));
        let unseen = pooled.iter().map(|mean| (-mean.weight).exp()).sum::<f64>();
        self.view_error =
            scatter(squares) / squares.weight.max(1.0).sqrt() * unseen / views.len() as f64;
    }

    fn fit_noise(&mut self, all: &[Series], views: &Views) {
        let mut logs = Vec::new();
        for series in all.iter().filter(|series| series.freedom() > 0.0) {
            let residuals = series
                .observations
                .iter()
                .map(|one| (one.view, self.residual(series.timed.level, one)));
            let residuals = Vec::from_iter(residuals);
            for (one, &(view, residual)) in series.observations.iter().zip(&residuals) {
                if one.weight >= CONTENDER_WEIGHT {
                    let others = residuals.iter().filter(|(other, _)| *other != view);
                    let others = others.map(|&(other, residual)| (other, residual, 1.0));
                    logs.push((residual - pattern(others, view, views)) / series.freedom().sqrt());
                }
            }
        }
        self.noise_scatter = scatter(logs.iter().map(|log| (log.powi(2), 1.0)).collect());
        if !logs.is_empty() {
            let factors = Vec::from_iter(logs.into_iter().map(f64::exp));
            let mean = mean(&factors);
            self.noise = factors.into_iter().map(|factor| factor / mean).collect();
        }
    }

    fn geometric_ms(&self, work: Work) -> f64 {
        dot(&self.speeds, &work.terms()).max(SHORTEST_MS)
    }

    /// A brick's time before its level and its pattern.
    pub fn plain_ms(&self, work: Work, view: usize) -> f64 {
        if work.is_none() { SHORTEST_MS } else { self.geometric_ms(work) * self.view_factors[view] }
    }

    /// The level of a brick that had these views, with their work and their milliseconds.
    pub fn level(&self, times: impl Iterator<Item = (usize, Work, f64)>) -> f64 {
        let ratios = times.map(|(view, work, ms)| {
            let plain_ms = self.plain_ms(work, view);
            (ms / plain_ms, plain_ms)
        });
        Mean::from_iter(ratios).value()
    }

    /// The timed bricks that say most about those of a count.
    pub fn neighbours(&self, doublings: f64) -> Neighbours<'_> {
        Neighbours::among(&self.bricks, doublings)
    }
}

/// The logarithm of a brick's pattern in `view`, from other views with their residuals and weights.
pub(super) fn pattern(
    residuals: impl Iterator<Item = (usize, f64, f64)>,
    view: usize,
    views: &Views,
) -> f64 {
    let nearness = &views.nearness[view];
    let near = residuals.map(|(other, residual, weight)| (residual, weight * nearness[other]));
    Mean::from_iter(near).shrunk(PATTERN_SHRINKAGE)
}
