//! The `general` model: a network that corrects the compositing cost.

mod model;
mod pairs;

pub use model::{Model, WIDTHS};

use anyhow::{Result, ensure};
use framecast::internal::card::{General, Kind};
use framecast::internal::cost::{Case, Constants};
use framecast::internal::frames::percentile;
use framecast::internal::ratios::INPUTS;
use framecast::internal::{Setup, score::Score, settled::Settled, table::Run, time::rounded};
use rand::{SeedableRng, rngs::ChaCha8Rng};

use crate::backend::Backend;
use crate::data::{self, Data, FOLDS};
use crate::descent::{DIVERGED, Settings};
use crate::fit::{self, Fit};

/// The defaults.
pub const SETTINGS: Settings =
    Settings { steps: 3000, l2: 1e-3, rate: 1e-3, backend: Backend::Flex };
const PAIRS: usize = 120_000;

/// A query as the network sees it.
#[derive(Clone, Debug)]
pub struct Example {
    /// The network's inputs.
    pub ratios: [f64; INPUTS],
    case: Case,
    slowest_ms: f64,
    /// The cost that is corrected.
    shared_ms: f64,
    /// The rest of the cost.
    own_ms: f64,
}

impl Example {
    fn new(settled: &Settled) -> Self {
        let cost = settled.cost(&Constants::NOMINAL, true);
        let (case, slowest_ms, own_ms) = (settled.case, settled.slowest_ms, cost.own_ms);
        Self {
            ratios: settled.ratios(&cost),
            case,
            slowest_ms,
            shared_ms: cost.shared_ms(),
            own_ms,
        }
    }

    /// That of a run with render times.
    pub fn of(run: &Run) -> Result<Self> {
        Ok(Self::new(&Settled::stated(&run.query)?))
    }

    fn frame_ms(&self, correction: f64) -> f64 {
        self.slowest_ms + self.own_ms + self.shared_ms * correction
    }
}

/// The network and the blend of `cases`, if all are on one network.
fn site(cases: &[Case]) -> Setup {
    let share =
        |cell: fn(&Case) -> f64, share| percentile(&Vec::from_iter(cases.iter().map(cell)), share);
    if share(|case| case.link_gbps, 1.0) > 1.25 * share(|case| case.link_gbps, 0.0) {
        return Setup::default();
    }
    let middle = |cell| Some(rounded(share(cell, 0.5)));
    Setup {
        latency_us: middle(|case| case.latency_us),
        link_gbps: middle(|case| case.link_gbps),
        memory_gbps: middle(|case| case.memory_gbps),
        blend_ns: middle(|case| case.blend_ns * 8.0 / f64::from(case.pixel_bytes)),
        ..Setup::default()
    }
}

/// Trains on all runs. The figures come from trial networks, each of which lacks a fifth of them.
pub fn fit(data: &Data, is_nominal: bool, settings: Settings, seed: u64) -> Result<Fit> {
    data.check_loads()?;
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    // One node has nothing to correct.
    let mut runs = Vec::new();
    for run in &data.runs {
        runs.extend(
            Some((run, Example::of(run)?)).filter(|(_, example)| example.case.is_correctable()),
        );
    }
    let cases = Vec::from_iter(runs.iter().map(|(_, example)| example.case));
    let folds = data::folds(&cases, &mut random)?;
    let (pairs, bar) = (pairs::draw(PAIRS, &mut random)?, settings.progress(FOLDS + 1)?);
    let mut train = |without: Option<u32>| {
        let kept = runs.iter().zip(&folds).filter(|(_, fold)| Some(**fold) != without);
        let kept = Vec::from_iter(kept.map(|((run, example), _)| (example, run.frame_ms)));
        Model::train(&kept, &pairs, settings, &mut random, &bar)
    };

    // A simulator has no noise, so its runs would make the interval too narrow.
    let is_measured = |run: &Run| run.origin != "simulated";
    let are_enough = runs.iter().filter(|(run, _)| is_measured(run)).count() >= data::FEWEST_ROWS;
    let (mut measured, mut errors) = (Vec::new(), [Vec::new(), Vec::new()]);
    let mut predicted: [Vec<f64>; 3] = Default::default();
    for fold in 0..FOLDS {
        let scored = runs
            .iter()
            .zip(&folds)
            .filter(|((run, _), own)| **own == fold && (is_measured(run) || !are_enough));
        // They are asked about as users ask, without the slowest rank's measured time.
        let asked = scored.map(|((run, _), _)| {
            Ok((Example::of(&(*run).clone().without_slowest())?, run.frame_ms))
        });
        let asked = asked.collect::<Result<Vec<_>>>()?;
        let (trial, ratios) =
            (train(Some(fold))?, Vec::from_iter(asked.iter().map(|(example, _)| example.ratios)));
        let corrections = if ratios.is_empty() { Vec::new() } else { trial.run(&ratios)? };
        for ((example, frame_ms), correction) in asked.into_iter().zip(corrections) {
            let (frame, render) = (example.frame_ms(correction), example.slowest_ms);
            errors[usize::from(example.case.active_fraction.is_some())]
                .push((frame - frame_ms).abs() / General::error_scale_ms(render, frame - render));
            predicted
                .iter_mut()
                .zip([frame, example.frame_ms(1.0), render])
                .for_each(|(all, ms)| all.push(ms));
            measured.push(frame_ms);
        }
    }
    let model = train(None)?;
    bar.finish_and_clear();

    let rows = Vec::from_iter(runs.iter().map(|(_, example)| example.ratios));
    let most = |counts: &dyn Fn(&Run) -> bool| {
        runs.iter().filter(|(run, _)| counts(run)).map(|(_, e)| e.case.ranks).max()
    };
    // Too few runs of one sort give no interval of their own. They get that of all, doubled.
    let wide = 2.0 * fit::ninety_percent(errors.concat());
    let [interval_percent, sparse_interval_percent] =
        errors.map(|errors| if errors.len() >= 9 { fit::ninety_percent(errors) } else { wide });
    let general = General {
        ranges: data::ranges(&rows),
        is_nominal,
        measured_ranks: most(&is_measured).unwrap_or(1),
        most_ranks: most(&|_| true).unwrap_or(1),
        site: site(&cases),
        interval_percent,
        sparse_interval_percent,
    };
    let names = ["model", "cost formula alone", "slowest render alone"];
    let scores = Vec::from_iter(
        names.into_iter().zip(predicted.map(|frames| Score::new(&frames, &measured))),
    );
    // It starts as the bare cost, so a sound training cannot end far worse.
    ensure!(scores[0].1.mape_percent <= 2.0 * scores[1].1.mape_percent + 5.0, DIVERGED);
    let training = format!("{settings}, {FOLDS}-fold cross-validation, seed {seed}");
    let card = fit::card(
        Kind::General(general),
        data,
        training,
        [runs.len(), measured.len()],
        Some(scores[0].1),
    );
    let bytes = model.export(&card);
    fit::check_export(&bytes, &rows, &model.run(&rows)?)?;
    let interval = format!(
        "±{interval_percent:.1}% (sparse: ±{sparse_interval_percent:.1}%) of the compositing plus a twentieth of the render"
    );
    Ok(Fit { bytes, card, scores, interval })
}
