//! The runs as equations in the constants.

use crate::engine::Engine;
use crate::internal::cost::{Case, Constant, Constants};
use crate::internal::local::Counter;
use crate::internal::nnls::{Normal, dot};
use crate::internal::settled::Settled;
use crate::{Query, Result};

/// One measurement.
#[derive(Clone, Debug)]
pub(super) struct Observed {
    pub query: Query,
    pub case: Case,
    pub measured_ms: f64,
}

/// One run's predicted over its measured time, with the critical path held as it is at `at`.
#[derive(Clone, Debug)]
pub(super) struct Line {
    pub ratio: f64,
    /// What one unit of each constant adds to it.
    pub slopes: Constants,
}

/// All runs' lines.
#[derive(Clone, Debug)]
pub(super) struct Linear {
    pub at: Constants,
    pub lines: Vec<Line>,
}

/// A run that was left out of the fit.
#[derive(Clone, Copy, Debug)]
pub(super) struct LeftOut {
    /// Its prediction over its measurement, less 1.
    pub error: f64,
    /// The standard deviation of the others' errors, if they are more than the constants need.
    pub scatter: Option<f64>,
}

/// What is to be fitted.
pub(super) struct Problem<'p> {
    pub runs: Vec<Observed>,
    /// The model, if the runs are of the compositor that it knows.
    pub model: Option<&'p Engine>,
    /// Whether the measurements are whole frames, and not just the slowest render.
    pub composites: bool,
}

impl Problem<'_> {
    /// The lines of `runs` at these constants.
    pub fn linear(&self, runs: &[Observed], at: Constants) -> Result<Linear> {
        /// A step in a constant that is small beside any value that it takes.
        const NUDGE: f64 = 1e-3;
        let (mut counter, is_known) = (Counter::default(), self.model.is_some());
        let settle = |run: &Observed| Settled::new(&run.query, run.case, &at, &mut counter);
        let settled = runs.iter().map(settle).collect::<Result<Vec<_>>>()?;
        let ratios: Vec<_> =
            settled.iter().map(|run| run.ratios(&run.cost(&at, is_known))).collect();
        let corrections =
            self.model.map_or(Ok(vec![1.0; runs.len()]), |model| model.corrections(&ratios))?;
        let line = |((run, settled), correction): ((&Observed, &Settled), f64)| {
            let correction = if run.case.is_correctable() { correction } else { 1.0 };
            let composite_ms = |constants: &Constants| match self.composites {
                true => settled.cost(constants, is_known).total_ms(correction),
                false => 0.0,
            };
            let (now, mut slopes) = (composite_ms(&at), at);
            for constant in Constant::ALL {
                let mut nudged = at;
                nudged[constant] += NUDGE;
                slopes[constant] = (composite_ms(&nudged) - now) / NUDGE / run.measured_ms;
            }
            let work = settled.modelled.map_or([0.0; 3], |(_, work)| work);
            for (constant, amount) in Constant::LOCAL.into_iter().zip(work) {
                slopes[constant] = amount / 1e6 / run.measured_ms;
            }
            Line { ratio: (settled.slowest_ms + now) / run.measured_ms, slopes }
        };
        Ok(Linear { at, lines: runs.iter().zip(&settled).zip(corrections).map(line).collect() })
    }

    /// Fits the `free` constants, and holds the others at their nominal values.
    pub fn solve(&self, free: &[Constant]) -> Result<Linear> {
        const ROUNDS: usize = 12;
        let mut start = Constants::NOMINAL;
        // Any time above zero says which brick is the slowest. The first round finds the scale.
        start[Constant::Sample] = if free.contains(&Constant::Sample) { 1e-9 } else { 0.0 };
        let (mut best, mut stride) = (self.linear(&self.runs, start)?, 1.0);
        for _ in 0..ROUNDS {
            let mut next = best.at;
            for (constant, value) in free.iter().zip(best.normal(free).solve()) {
                next[*constant] += stride * (value - next[*constant]);
            }
            let trial = self.linear(&self.runs, next)?;
            let gain = best.squares() - trial.squares();
            if gain.abs() <= 1e-6 * best.squares() + 1e-12 {
                break;
            } else if gain > 0.0 {
                (best, stride) = (trial, 1.0);
            } else {
                stride /= 2.0;
            }
        }
        Ok(best)
    }
}

impl Line {
    pub fn row(&self, free: &[Constant]) -> Vec<f64> {
        free.iter().map(|constant| self.slopes[*constant]).collect()
    }
}

impl Linear {
    /// The sum of the squared relative errors.
    pub fn squares(&self) -> f64 {
        self.lines.iter().map(|line| (line.ratio - 1.0).powi(2)).sum()
    }

    /// What the `free` constants must add up to in `line`, for its ratio to be 1.
    fn equation(&self, line: &Line, free: &[Constant]) -> (Vec<f64>, f64) {
        let now: f64 =
            free.iter().map(|constant| line.slopes[*constant] * self.at[*constant]).sum();
        (line.row(free), 1.0 - line.ratio + now)
    }

    pub fn normal(&self, free: &[Constant]) -> Normal {
        let mut normal = Normal::new(free.len());
        for (row, target) in self.lines.iter().map(|line| self.equation(line, free)) {
            normal.add(&row, target, 1.0);
        }
        normal
    }

    /// Each run as the others predict it.
    pub fn left_out(&self, free: &[Constant]) -> Vec<LeftOut> {
        let all = self.normal(free);
        let spare = self.lines.len().checked_sub(1 + free.len()).filter(|spare| *spare >= 2);
        let one = |line: &Line| {
            let ((row, target), mut others) = (self.equation(line, free), all.clone());
            others.add(&row, target, -1.0);
            let values = others.solve();
            let scatter = spare.map(|spare| (others.residual(&values) / spare as f64).sqrt());
            LeftOut { error: dot(&row, &values) - target, scatter }
        };
        self.lines.iter().map(one).collect()
    }

    /// The mean size of those errors.
    pub fn left_out_error(&self, free: &[Constant]) -> f64 {
        self.left_out(free).iter().map(|run| run.error.abs()).sum::<f64>() / self.lines.len() as f64
    }

    /// The standard error of `constant`, when the `free` ones are fitted together.
    pub fn standard_error(&self, free: &[Constant], constant: Constant) -> f64 {
        /// Runs of real clusters scatter by this much at least, whatever a few of them show.
        const LEAST_SCATTER: f64 = 0.02;
        let spare = self.lines.len().saturating_sub(free.len()).max(1);
        let scatter = (self.squares() / spare as f64).sqrt().max(LEAST_SCATTER);
        let unit: Vec<f64> = free.iter().map(|other| f64::from(*other == constant)).collect();
        scatter * self.normal(free).leverage(&unit).abs().sqrt()
    }
}
