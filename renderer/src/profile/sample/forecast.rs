//! All times of one count, as measured or as the model has them: what to time next, and what to write.

use framecast_core::profile_data::{MOST_LOG_ERROR, Sample, Split};
use framecast_core::statistics::{evenly_spaced, longest, mean, rounded};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::count::Count;
use super::mean::Mean;
use super::model::{Model, SHORTEST_MS, pattern};
use super::neighbours::{Guess, Neighbours, triangular};
use super::views::Views;
use crate::profile::bench::as_written;

/// Nine in ten normal draws lie within so many standard deviations.
pub(super) const NINE_IN_TEN: f64 = 1.645;
/// By how much two full profiles of one count differ on an idle machine, as a standard deviation
/// of the logarithm.
const LEAST_REPEAT_ERROR: f64 = 0.025;
/// What each doubling from the nearest timed count adds to the error, as in an extended profile.
const PER_DOUBLING: f64 = 0.15;
/// What it adds if levels are as uneven as can be, and no brick has a timed one beside it.
const UNSEEN_ERROR: f64 = 0.2;
/// Bricks that are never drawn as the slowest share this chance, so that their times show too.
const IDLE_CHANCE: f64 = 0.05;
/// All times are drawn so often to find the slowest brick's, and to choose the next brick.
const DRAWS: usize = 32;
const DRAWS_TO_CHOOSE: usize = 12;
/// Past this many bricks, a frame lists half as many times, evenly spaced.
const MOST_LISTED: usize = 64;

#[derive(Clone, Copy)]
struct Cell {
    ms: f64,
    /// Whether `ms` was measured, or the brick is outside the picture.
    is_known: bool,
}

/// How sure a brick's level is.
enum Doubt<'d> {
    /// It has times, which leave this standard error of the logarithm.
    Timed(f64),
    Untimed(Guess<'d>),
}

impl Doubt<'_> {
    /// A factor by which all of the brick's times that are not known may be off.
    fn draw(&self, random: &mut ChaCha8Rng) -> f64 {
        match self {
            Self::Timed(error) => (error * 6.0_f64.sqrt() * triangular(random)).exp(),
            Self::Untimed(guess) => guess.draw(random),
        }
    }
}

/// One brick's times.
struct Row<'r> {
    /// By view.
    cells: Vec<Cell>,
    doubt: Doubt<'r>,
}

/// A view's slowest brick.
#[derive(Clone, Copy, Default)]
struct Slowest {
    brick: usize,
    ms: f64,
}

pub(super) struct Forecast<'f> {
    count: &'f Count,
    model: &'f Model,
    views: &'f Views,
    neighbours: Neighbours<'f>,
    /// By brick.
    rows: Vec<Row<'f>>,
}

/// A view of a brick that may be timed.
#[derive(Clone, Copy)]
pub(super) struct Prospect {
    pub view: usize,
    pub expected_ms: f64,
    /// That it is the slowest brick in this view.
    pub chance: f64,
}

/// How far the machine's noise may move a count's times, as a standard deviation of the logarithm.
///
/// A busy machine slows down in spells, which the frames of one brick do not average out.
pub(super) fn repeat_error(model: &Model) -> f64 {
    model.noise_scatter.max(LEAST_REPEAT_ERROR)
}

impl<'f> Forecast<'f> {
    pub fn new(count: &'f Count, model: &'f Model, views: &'f Views) -> Self {
        let neighbours = model.neighbours(count.doublings());
        let mut forecast = Self { count, model, views, neighbours, rows: Vec::new() };
        forecast.rows = (0..count.bricks.len()).map(|brick| forecast.row(brick)).collect();
        forecast
    }

    fn row(&self, brick: usize) -> Row<'f> {
        let Self { count, model, views, .. } = self;
        let work = &count.work[brick];
        let guess = self.neighbours.guess(&count.bricks[brick]);
        let times = count.timings_of(brick).map(|(view, timing)| (view, work[view], timing.ms));
        let times = Vec::from_iter(times);
        let mut level = guess.mean;
        let mut error = None;
        if !times.is_empty() {
            // Its own times and its neighbours each weigh by how sure they are.
            let own = model.level(times.iter().copied());
            let variance = model.noise_scatter.powi(2) / times.len() as f64;
            let trust = 1.0 / (1.0 + variance / (guess.log_variance + (own / level).ln().powi(2)));
            level *= (own / level).powf(trust);
            error = Some((variance * trust).sqrt());
        }
        let plain_ms = |view: usize| level * model.plain_ms(work[view], view);
        let own = times.iter().map(|&(view, _, ms)| (view, (ms / plain_ms(view)).ln(), 1.0));
        let mut by_view = vec![Mean::default(); views.len()];
        for (view, residual, weight) in own.chain(guess.residuals(level)) {
            by_view[view].add(residual, weight);
        }
        let seen = by_view.iter().enumerate().filter(|(_, mean)| mean.weight > 0.0);
        let residuals = Vec::from_iter(seen.map(|(view, mean)| (view, mean.value(), mean.weight)));
        let timed = count.timed.get(&brick);
        let cell = |view: usize| match timed.and_then(|timings| timings[view]) {
            Some(timing) => Cell { ms: timing.ms, is_known: true },
            None if work[view].is_none() => Cell { ms: SHORTEST_MS, is_known: true },
            None => {
                let ms = plain_ms(view) * pattern(residuals.iter().copied(), view, views).exp();
                Cell { ms, is_known: false }
            }
        };
        let cells = (0..views.len()).map(cell).collect();
        Row { cells, doubt: error.map_or(Doubt::Untimed(guess), Doubt::Timed) }
    }

    /// Each view's slowest brick, with each level drawn within its doubt, and the model's noise on
    /// the times that are not known.
    fn draw(&self, random: &mut ChaCha8Rng) -> Vec<Slowest> {
        let mut slowest = vec![Slowest::default(); self.views.len()];
        let noise = &self.model.noise;
        for (brick, row) in self.rows.iter().enumerate() {
            let factor = row.doubt.draw(random);
            for (cell, slowest) in row.cells.iter().zip(&mut slowest) {
                let ms = match cell.is_known {
                    true => cell.ms,
                    // Noise seldom doubles a time, and drawing it is most of the work.
                    false if 2.0 * cell.ms * factor < slowest.ms => continue,
                    false => cell.ms * factor * noise[random.random_range(0..noise.len())],
                };
                if ms > slowest.ms {
                    *slowest = Slowest { brick, ms };
                }
            }
        }
        slowest
    }

    /// By brick, the squared distance to the nearest that has times.
    pub fn distances(&self) -> impl Iterator<Item = f64> {
        self.rows.iter().map(|row| match &row.doubt {
            Doubt::Timed(_) => 0.0,
            Doubt::Untimed(guess) => guess.distance,
        })
    }

    /// How much may hide between the timed bricks, from 0 to 1.
    pub fn unseen(&self) -> f64 {
        let share = mean(&Vec::from_iter(self.distances().map(|distance| distance.min(1.0))));
        self.neighbours.unevenness * share.sqrt()
    }

    /// By brick, the views in which its time is not known.
    pub fn prospects(&self, random: &mut ChaCha8Rng) -> Vec<Vec<Prospect>> {
        let idle = IDLE_CHANCE / self.rows.len() as f64;
        let mut chances = vec![vec![idle; self.views.len()]; self.rows.len()];
        for _ in 0..DRAWS_TO_CHOOSE {
            for (view, slowest) in self.draw(random).into_iter().enumerate() {
                chances[slowest.brick][view] += 1.0 / DRAWS_TO_CHOOSE as f64;
            }
        }
        let of_brick = |(row, chances): (&Row<'_>, Vec<f64>)| {
            let open = row.cells.iter().enumerate().filter(|(_, cell)| !cell.is_known);
            open.map(|(view, cell)| Prospect { view, expected_ms: cell.ms, chance: chances[view] })
                .collect()
        };
        self.rows.iter().zip(chances).map(of_brick).collect()
    }

    /// How far the mean of the slowest brick's time may be off, by these `draws`, as a logarithm.
    fn log_error(&self, draws: &[Vec<Slowest>]) -> f64 {
        let sum_ms = |draw: &Vec<Slowest>| draw.iter().map(|slowest| slowest.ms).sum();
        let sums = Vec::from_iter(draws.iter().map(sum_ms));
        let squares = sums.iter().map(|sum| (sum / mean(&sums)).ln().powi(2));
        let search_error = mean(&Vec::from_iter(squares)).sqrt();
        let winners = draws.iter().flat_map(|draw| draw.iter().enumerate());
        let modelled = winners.filter(|(view, own)| !self.rows[own.brick].cells[*view].is_known);
        let modelled_share = modelled.count() as f64 / (draws.len() * self.views.len()) as f64;
        let errors = [
            repeat_error(self.model),
            search_error,
            UNSEEN_ERROR * self.unseen(),
            modelled_share * self.model.view_error,
        ];
        let error = NINE_IN_TEN * errors.into_iter().fold(0.0, f64::hypot)
            + PER_DOUBLING * self.neighbours.doublings_away();
        error.min(MOST_LOG_ERROR)
    }

    /// A view's times in the profile, of which the longest is `slowest_ms`.
    fn listed(&self, view: usize, slowest_ms: f64, is_whole: bool) -> Vec<f64> {
        let mut times = Vec::from_iter(self.rows.iter().map(|row| row.cells[view].ms));
        if !is_whole && times.len() > MOST_LISTED {
            times.sort_unstable_by(f64::total_cmp);
            times = evenly_spaced(&times, MOST_LISTED / 2);
        }
        let top_ms = longest(&times);
        let ms = |own: f64| if own == top_ms { slowest_ms } else { own.min(slowest_ms) };
        times.into_iter().map(|own| as_written(ms(own))).collect()
    }

    /// The count's entry in the profile.
    ///
    /// The slowest of several uncertain times is longer than the slowest of their means, so it is drawn.
    pub fn split(&self, random: &mut ChaCha8Rng) -> Split {
        let views = self.views;
        let draws = Vec::from_iter((0..DRAWS).map(|_| self.draw(random)));
        let of_view = |view: usize, value: &dyn Fn(Slowest) -> f64| {
            mean(&Vec::from_iter(draws.iter().map(|draw| value(draw[view]))))
        };
        let is_whole = self.rows.iter().flat_map(|row| &row.cells).all(|cell| cell.is_known)
            && views.listed.len() == views.all_frames;
        let listed = |view| self.listed(view, of_view(view, &|slowest| slowest.ms), is_whole);
        let rows = Vec::from_iter((0..views.len()).map(listed));
        let pixels = views.listed.iter().map(|&view| {
            of_view(view, &|slowest| f64::from(self.count.work[slowest.brick][view].pixels))
        });
        let readback_ms = self.model.readback_ms_per_pixel * mean(&Vec::from_iter(pixels));
        let timed = self.count.timed.values().flatten().flatten().count() as u64;
        let sample = Sample { timed, log_error: rounded(self.log_error(&draws)) };
        Split {
            bricks: self.rows.len() as u32,
            render_ms: views.listed.iter().map(|view| rows[*view].clone()).collect(),
            readback_ms: Some(rounded(readback_ms)),
            sample: (!is_whole).then_some(sample),
            ..Split::default()
        }
    }
}
