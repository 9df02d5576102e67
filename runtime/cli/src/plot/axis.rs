//! An axis, with its range and its ticks.

use std::ops::Range;

use framecast::internal::time::rounded;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};

/// No axis has more ticks.
const MOST_TICKS: usize = 8;

#[derive(Clone)]
pub struct Axis {
    pub label: &'static str,
    ends: [f64; 2],
    is_log: bool,
    ticks: Vec<f64>,
}

/// The least and the greatest of those `values` that are above zero.
fn extent(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let values = values.into_iter().filter(|value| value.is_normal() && *value > 0.0);
    let ends = values.map(|value| [value; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    ends.unwrap_or([1.0; 2])
}

/// One, two and five times each power of ten, from below `low` on.
fn round_numbers(low: f64) -> impl Iterator<Item = f64> {
    let powers = (low.log10().floor() as i32..).map(|power| 10_f64.powi(power));
    powers.flat_map(|power| [1.0, 2.0, 5.0].map(|digit| rounded(digit * power)))
}

impl Axis {
    /// Evenly from `low` to `high`, with ticks no closer than `least_step`.
    pub fn linear(label: &'static str, [low, high]: [f64; 2], least_step: f64) -> Self {
        let wanted = ((high - low) / (MOST_TICKS - 1) as f64).max(least_step).max(1e-12);
        let step = round_numbers(wanted).find(|step| *step >= wanted).unwrap_or(wanted);
        let first = (low / step).ceil();
        let ticks = (0..MOST_TICKS).map(|index| rounded((first + index as f64) * step));
        Self {
            label,
            ends: [low, high],
            is_log: false,
            ticks: ticks.filter(|t| *t <= high).collect(),
        }
    }

    /// Where `ticks` are too many, it keeps one in a multiple of their `period`.
    fn log(
        label: &'static str,
        ends: [f64; 2],
        ticks: impl Iterator<Item = f64>,
        period: usize,
    ) -> Self {
        let ticks = ticks.skip_while(|tick| *tick < ends[0]).take_while(|tick| *tick <= ends[1]);
        let ticks = Vec::from_iter(ticks);
        let stride = ticks.len().div_ceil(MOST_TICKS).max(1);
        let stride = if stride > 1 { stride.next_multiple_of(period) } else { stride };
        Self { label, ends, is_log: true, ticks: ticks.into_iter().step_by(stride).collect() }
    }

    /// From zero to above all `values`.
    pub fn from_zero(label: &'static str, values: impl IntoIterator<Item = f64>) -> Self {
        Self::linear(label, [0.0, extent(values)[1] * 1.08], 0.0)
    }

    /// The same, but logarithmic if the small values would be lost.
    pub fn times(label: &'static str, values: impl IntoIterator<Item = f64>) -> Self {
        match extent(values) {
            [low, high] if high > 12.0 * low => {
                Self::log(label, [low / 1.2, high * 1.2], round_numbers(low / 1.2), 3)
            }
            ends => Self::from_zero(label, ends),
        }
    }

    /// For node counts, by doublings if there are many.
    pub fn nodes(counts: impl IntoIterator<Item = f64>) -> Self {
        match extent(counts) {
            [low, high] if high > 16.0 * low => Self::log(
                "nodes",
                [low / 1.08, high * 1.08],
                (0..).map(|power| 2_f64.powi(power)),
                1,
            ),
            [low, high] => {
                let margin = ((high - low) / 40.0).clamp(0.2, 0.9 * low);
                Self::linear("nodes", [low - margin, high + margin], 1.0)
            }
        }
    }

    /// What the reader sees beside it.
    pub fn title(&self) -> String {
        format!("{}{}", self.label, if self.is_log { " (log scale)" } else { "" })
    }

    pub fn ends(&self) -> [f64; 2] {
        self.ends
    }
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (first, last): (i32, i32)) -> i32 {
        let [low, high] = self.ends;
        let [value, low, high] =
            [value.clamp(low, high), low, high].map(|x| if self.is_log { x.ln() } else { x });
        first + (f64::from(last - first) * (value - low) / (high - low)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.clone() }
    }

    fn range(&self) -> Range<f64> {
        self.ends[0]..self.ends[1]
    }
}
