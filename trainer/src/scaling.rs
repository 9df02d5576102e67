//! From raw inputs to what the network sees, and from its output back to milliseconds.
//!
//! Frames run from milliseconds to seconds. One scale for all rows would make the small ones
//! vanish in the error of the large, so each row has its own:
//!
//! ```text
//! unit  = (render_max − render_min) + the time that one image takes on the link
//! frame = render_mean + unit × network(inputs)
//! ```
//!
//! [`crate::onnx`] writes the same steps into the graph.

use anyhow::Result;
use burn::tensor::{Device, Tensor, TensorData};
use framecast::internal::features::INPUTS;
use framecast::internal::frames::mean;

/// The constants of the scaling.
#[derive(Clone, Debug, PartialEq)]
pub struct Scaling {
    /// The time that one pixel takes on the link.
    pub wire_ms: f32,
    /// Each ratio is held between these, which it spanned in training.
    pub least: Vec<f32>,
    /// See `least`.
    pub greatest: Vec<f32>,
    /// Then this is taken off it.
    pub centre: Vec<f32>,
    /// And it is multiplied by this.
    pub gain: Vec<f32>,
}

/// Some rows, scaled.
pub struct Scaled {
    /// The network's inputs.
    pub inputs: Tensor<2>,
    /// The frame time at an output of zero.
    pub offset_ms: Tensor<2>,
    /// What an output of one adds to that.
    pub unit_ms: Tensor<2>,
}

/// A matrix with this many columns.
pub fn matrix(values: &[f32], columns: usize, device: &Device) -> Tensor<2> {
    let shape = [values.len() / columns, columns];
    Tensor::from_data(TensorData::new(values.to_vec(), shape), device)
}

fn ratios(rows: &[[f64; INPUTS]], wire_ms: f32, device: &Device) -> Scaled {
    let raw: Vec<f32> = rows.as_flattened().iter().map(|value| *value as f32).collect();
    let raw = matrix(&raw, INPUTS, device);
    let [width, height, nodes, min, mean, max] =
        std::array::from_fn(|at| raw.clone().narrow(1, at, 1));
    let bins = raw.narrow(1, 6, INPUTS - 6);
    let pixels = width * height;
    let wire = pixels.clone() * wire_ms;
    let spread = max - min.clone();
    let unit = spread.clone() + wire.clone();
    let ratios = vec![
        pixels.log(),
        wire.clone() / unit.clone(),
        nodes.clone().log(),
        nodes.recip(),
        (mean.clone() - min) / unit.clone(),
        mean.clone() / (mean.clone() + wire),
        // The histogram's shape matters as much as its range does.
        bins * (spread / unit.clone()),
    ];
    Scaled { inputs: Tensor::cat(ratios, 1), offset_ms: mean, unit_ms: unit }
}

impl Scaling {
    /// The scaling that gives each ratio of `rows` a mean of 0 and a variance of 1.
    pub fn fit(rows: &[[f64; INPUTS]], wire_ms: f32) -> Result<Self> {
        let values: Vec<f64> = ratios(rows, wire_ms, &Device::flex()).inputs.try_into_vec_as()?;
        let rows: &[[f64; INPUTS]] = values.as_chunks().0;
        let ranges = crate::data::ranges(rows);
        let column = |at: usize| rows.iter().map(move |row| row[at]);
        let centre: [f64; INPUTS] = std::array::from_fn(|at| mean(&Vec::from_iter(column(at))));
        let gain = |at: usize| {
            let squares = column(at).map(|value| (value - centre[at]).powi(2));
            // A ratio that hardly varies must not have its noise blown up.
            1.0 / mean(&Vec::from_iter(squares)).sqrt().max(0.02) as f32
        };
        Ok(Self {
            wire_ms,
            least: ranges.iter().map(|[low, _]| *low as f32).collect(),
            greatest: ranges.iter().map(|[_, high]| *high as f32).collect(),
            centre: centre.iter().map(|value| *value as f32).collect(),
            gain: (0..INPUTS).map(gain).collect(),
        })
    }

    /// Scales raw rows.
    pub fn apply(&self, rows: &[[f64; INPUTS]], device: &Device) -> Scaled {
        let scaled = ratios(rows, self.wire_ms, device);
        let each_row = |values: &[f32]| matrix(&values.repeat(rows.len()), INPUTS, device);
        let held = scaled.inputs.max_pair(each_row(&self.least)).min_pair(each_row(&self.greatest));
        Scaled { inputs: (held - each_row(&self.centre)) * each_row(&self.gain), ..scaled }
    }
}
