//! Which brick to time next and in which views, and what all times so far come to. It knows no
//! device and no clock.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use framecast_core::partition::Brick;
use framecast_core::profile_data::Split;
use framecast_core::time::duration;
use framecast_io::measure::checkpoint::{TimedView, Visit};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::count::Count;
use super::forecast::{Forecast, Prospect};
use super::model::Model;
use super::views::Views;

/// The times of a brick in a view that are estimated for each second of the budget, which takes a
/// few hundredths of it, and at the most. Counts past that are left to the predictor.
const CELLS_A_SECOND: f64 = 200_000.0;
const MOST_CELLS: f64 = 8e6;
const MOST_COUNTS: usize = 512;
/// A count's time is spent in about so many visits, where bricks load fast.
const VISITS_A_COUNT: f64 = 8.0;
/// A view is not worth its time if its chance is below this share of the brick's best.
const LEAST_CHANCE_SHARE: f64 = 0.1;
/// The model is fitted again when the times have grown by this factor.
const REFIT_GROWTH: f64 = 1.1;
/// A brick's first visit shows its level, and takes about as long as so many frames.
const FIRST_FRAMES: f64 = 1.5;
/// Up to this share of the visits go to parts of the volume that have not been seen.
const EXPLORING_SHARE: f64 = 0.4;
/// A subject mostly lies in the middle. A part is worth 1/e as much at this share of a side from there.
const MIDDLE_REACH: f64 = 0.35;
/// A brick with nothing visible gives the device no work, and any work takes longer than this.
const BLANK_MS: f64 = 0.01;

/// The counts in the order of their turns: the most bricks, which are the quickest to time, and
/// then always the count that is farthest from all before it.
fn in_turns(counts: &[u32], most_bricks: f64) -> Vec<u32> {
    let mut waiting = Vec::from_iter(counts.iter().map(|count| (f64::INFINITY, *count)));
    let mut chosen = Vec::new();
    let mut bricks = 0.0;
    while chosen.len() < 2 || bricks < most_bricks && chosen.len() < MOST_COUNTS {
        let farther = |a: &usize, b: &usize| {
            waiting[*a].0.total_cmp(&waiting[*b].0).then(waiting[*a].1.cmp(&waiting[*b].1))
        };
        let Some(farthest) = (0..waiting.len()).max_by(farther) else { break };
        let (_, count) = waiting.swap_remove(farthest);
        for (ratio, other) in &mut waiting {
            *ratio = ratio.min(f64::from(count.max(*other)) / f64::from(count.min(*other)));
        }
        bricks += f64::from(count);
        chosen.push(count);
    }
    chosen
}

/// The brick that is farthest from those that are timed, and nearest to the middle of the volume.
fn least_seen(forecast: &Forecast<'_>, bricks: &[Brick], size: [u32; 3]) -> Option<usize> {
    let worth = forecast.distances().zip(bricks).map(|(distance, Brick { low, high })| {
        let off = |a: usize| f64::from(low[a] + high[a]) / f64::from(2 * size[a]) - 0.5;
        distance * (-(0..3).map(|axis| (off(axis) / MIDDLE_REACH).powi(2)).sum::<f64>()).exp()
    });
    let untimed = worth.enumerate().filter(|(_, worth)| *worth > 0.0);
    untimed.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(brick, _)| brick)
}

/// A brick by its chance to be the slowest, among those that have `prospects`.
fn likely_slowest(prospects: &[Vec<Prospect>], random: &mut ChaCha8Rng) -> Option<usize> {
    let open = prospects.iter().enumerate().filter(|(_, views)| !views.is_empty());
    // The least of such waits is a draw by the weights. Squares favour the likeliest.
    let waits = open.map(|(brick, views)| {
        let chance: f64 = views.iter().map(|view| view.chance).sum();
        (brick, -random.random::<f64>().ln() / chance.powi(2))
    });
    waits.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(brick, _)| brick)
}

/// A brick's prospects, with those first that are likely, slow and far from its `timed` views.
fn spread_out(
    mut waiting: Vec<Prospect>,
    timed: impl Iterator<Item = usize>,
    views: &Views,
    random: &mut ChaCha8Rng,
) -> Vec<Prospect> {
    let mut known = vec![1.0; views.len()];
    let add = |known: &mut [f64], view: usize| {
        known.iter_mut().zip(&views.nearness[view]).for_each(|(sum, near)| *sum += near);
    };
    timed.for_each(|view| add(&mut known, view));
    // Or else all bricks would be seen from the same sides.
    let luck = Vec::from_iter(known.iter().map(|_| random.random_range(0.7..1.0)));
    let mut ordered = Vec::new();
    loop {
        let worth = |at: &usize| {
            let Prospect { view, expected_ms, chance } = waiting[*at];
            luck[view] * chance * expected_ms / known[view].powi(2)
        };
        let best = (0..waiting.len()).max_by(|a, b| worth(a).total_cmp(&worth(b)));
        let Some(best) = best.map(|at| waiting.swap_remove(at)) else { return ordered };
        add(&mut known, best.view);
        ordered.push(best);
    }
}

/// A count that takes turns.
pub(super) struct Turn {
    pub bricks: u32,
    /// What its visits have taken.
    pub seconds: f64,
    /// False once it has nothing left that can be timed within the budget.
    is_open: bool,
}

/// What is to be timed.
pub(super) struct Choice {
    /// The brick's rank.
    pub brick: usize,
    /// The most wanted comes first. There is at least one.
    pub prospects: Vec<Prospect>,
    /// What the views may take, unless the load takes longer.
    pub slice: Duration,
}

pub(super) struct Search {
    size: [u32; 3],
    pub views: Views,
    /// The one with the most bricks comes first.
    pub turns: Vec<Turn>,
    /// A count's time over its visits.
    slice: Duration,
    /// Those that have had a turn, by their bricks.
    pub counts: BTreeMap<u32, Count>,
    pub model: Model,
    /// The times that have been measured, and those of them that the model knows.
    pub timed: usize,
    fitted: usize,
    /// Whether no timed brick had anything visible.
    pub is_blank: bool,
    random: ChaCha8Rng,
}

impl Search {
    /// For a volume of this `size`. Until a time is known, a ray's sample takes `ms_per_sample`.
    pub fn new(
        size: [u32; 3],
        views: Views,
        counts: &[u32],
        budget: Duration,
        ms_per_sample: f64,
    ) -> Self {
        let cells = (CELLS_A_SECOND * budget.as_secs_f64()).min(MOST_CELLS);
        let turns = in_turns(counts, cells / views.len() as f64).into_iter();
        let turns =
            Vec::from_iter(turns.map(|bricks| Turn { bricks, seconds: 0.0, is_open: true }));
        Self {
            size,
            model: Model::assumed(ms_per_sample, &views),
            views,
            slice: budget.div_f64(VISITS_A_COUNT * turns.len() as f64),
            turns,
            counts: BTreeMap::new(),
            timed: 0,
            fitted: 0,
            is_blank: true,
            random: ChaCha8Rng::seed_from_u64(0),
        }
    }

    pub fn seed(&mut self, seed: u64) {
        self.random = ChaCha8Rng::seed_from_u64(seed);
    }

    /// The open count that has had the least time.
    pub fn next_count(&self) -> Option<u32> {
        let open = self.turns.iter().filter(|turn| turn.is_open);
        open.min_by(|a, b| a.seconds.total_cmp(&b.seconds)).map(|turn| turn.bricks)
    }

    /// Gives this count no more turns.
    pub fn close(&mut self, bricks: u32) {
        self.turns.iter_mut().for_each(|turn| turn.is_open &= turn.bricks != bricks);
    }

    fn prepare(&mut self, bricks: u32) -> Result<()> {
        if !self.counts.contains_key(&bricks) {
            self.counts.insert(bricks, Count::new(self.size, bricks, &self.views)?);
        }
        Ok(())
    }

    /// Takes in a visit of this run or of an earlier one, if its count is wanted.
    pub fn record(&mut self, visit: &Visit) -> Result<()> {
        let Some(turn) = self.turns.iter_mut().find(|turn| turn.bricks == visit.bricks) else {
            return Ok(());
        };
        turn.seconds += visit.seconds;
        let is_sound = |own: &TimedView| own.view < self.views.len() && own.ms > 0.0;
        ensure!(
            visit.brick < visit.bricks as usize && visit.views.iter().all(is_sound),
            "the unfinished profile is damaged; remove its .partial file"
        );
        self.prepare(visit.bricks)?;
        self.counts.entry(visit.bricks).and_modify(|count| count.record(visit));
        self.timed += visit.views.len();
        self.is_blank &= visit.views.iter().all(|own| own.ms < BLANK_MS);
        Ok(())
    }

    /// Brings the model up to all times.
    pub fn refit(&mut self) {
        if let Some(model) = Model::fit(self.counts.values(), &self.views) {
            self.model = model;
        }
        self.fitted = self.timed;
    }

    /// A brick of this count, with the views that are worth their time beside its `load`. There is
    /// none if all are timed.
    pub fn choose(&mut self, bricks: u32, load: Duration) -> Result<Option<Choice>> {
        self.prepare(bricks)?;
        if self.timed as f64 > REFIT_GROWTH * self.fitted as f64 {
            self.refit();
        }
        let count = &self.counts[&bricks];
        let forecast = Forecast::new(count, &self.model, &self.views);
        let mut all = forecast.prospects(&mut self.random);
        let explores =
            self.is_blank || self.random.random::<f64>() < EXPLORING_SHARE * forecast.unseen();
        let unseen = explores.then(|| least_seen(&forecast, &count.bricks, self.size)).flatten();
        let unseen = unseen.filter(|brick| !all[*brick].is_empty());
        let Some(brick) = unseen.or_else(|| likely_slowest(&all, &mut self.random)) else {
            return Ok(None);
        };
        let mut prospects = all.swap_remove(brick);
        // Beside a long load, even unlikely views cost little.
        let all_ms: f64 = prospects.iter().map(|view| view.expected_ms).sum();
        if duration(all_ms) > load {
            let best = prospects.iter().map(|view| view.chance).fold(0.0, f64::max);
            prospects.retain(|view| view.chance >= LEAST_CHANCE_SHARE * best);
        }
        let timed = count.timings_of(brick).map(|(view, _)| view);
        let prospects = spread_out(prospects, timed, &self.views, &mut self.random);
        let slice = match count.timed.contains_key(&brick) {
            true => self.slice,
            false => self.slice.min(duration(FIRST_FRAMES * prospects[0].expected_ms)),
        };
        Ok(Some(Choice { brick, prospects, slice }))
    }

    /// The entry of a count in the profile, by the model as it was last fitted.
    pub fn split(&mut self, bricks: u32) -> Result<Split> {
        let untimed;
        let count = match self.counts.get(&bricks) {
            Some(count) => count,
            None => {
                untimed = Count::new(self.size, bricks, &self.views)?;
                &untimed
            }
        };
        Ok(Forecast::new(count, &self.model, &self.views).split(&mut self.random))
    }
}
