//! Inputs held to their trained range, and given a mean of 0 and a variance of 1.

use burn::tensor::{Device, Tensor};
use framecast::internal::frames::mean;

use crate::data::ranges;
use crate::graph::Graph;
use crate::network::matrix;

/// The constants for each input.
#[derive(Clone, Debug, PartialEq)]
pub struct Standard {
    /// It is held between these, which it spanned in training.
    pub least: Vec<f32>,
    /// See `least`.
    pub greatest: Vec<f32>,
    /// Then this is taken off it.
    pub centre: Vec<f32>,
    /// And it is multiplied by this.
    pub gain: Vec<f32>,
}

impl Standard {
    /// The constants for `rows`. An input that varies by less than `least_spread` is taken to vary
    /// by that much, so that its noise is not blown up.
    pub fn fit<const N: usize>(rows: &[[f64; N]], least_spread: f64) -> Self {
        let ranges = ranges(rows);
        let column = |at: usize| rows.iter().map(move |row| row[at]);
        let centre: [f64; N] = std::array::from_fn(|at| mean(&Vec::from_iter(column(at))));
        let gain = |at: usize| {
            let squares = column(at).map(|value| (value - centre[at]).powi(2));
            1.0 / mean(&Vec::from_iter(squares)).sqrt().max(least_spread) as f32
        };
        Self {
            least: ranges.iter().map(|[low, _]| *low as f32).collect(),
            greatest: ranges.iter().map(|[_, high]| *high as f32).collect(),
            centre: centre.iter().map(|value| *value as f32).collect(),
            gain: (0..N).map(gain).collect(),
        }
    }

    /// Applies them to each row of `inputs`.
    pub fn apply(&self, inputs: Tensor<2>, device: &Device) -> Tensor<2> {
        let [rows, columns] = inputs.dims();
        let each_row = |values: &[f32]| matrix(&values.repeat(rows), columns, device);
        let held = inputs.max_pair(each_row(&self.least)).min_pair(each_row(&self.greatest));
        (held - each_row(&self.centre)) * each_row(&self.gain)
    }
}

impl Graph {
    /// The same steps, from `input` to `scaled`.
    pub fn standardise(&mut self, input: &str, standard: &Standard) {
        let Standard { least, greatest, centre, gain } = standard;
        for (name, values) in
            [("least", least), ("greatest", greatest), ("centre", centre), ("gain", gain)]
        {
            self.floats(name, &[values.len()], values);
        }
        self.node("raised", "Max", &[input, "least"]);
        self.node("held", "Min", &["raised", "greatest"]);
        self.node("centred", "Sub", &["held", "centre"]);
        self.node("scaled", "Mul", &["centred", "gain"]);
    }
}
