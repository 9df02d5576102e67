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
//! The exported graph has the same steps.

use anyhow::Result;
use burn::tensor::{Device, Tensor};
use framecast::internal::features::INPUTS;

use crate::{network::table, standard::Standard};

/// The constants of the scaling.
#[derive(Clone, Debug, PartialEq)]
pub struct Scaling {
    /// The time that one pixel takes on the link.
    pub wire_ms: f32,
    /// What is then done to the ratios.
    pub standard: Standard,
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

fn ratios(rows: &[[f64; INPUTS]], wire_ms: f32, device: &Device) -> Scaled {
    let raw = table(rows, device);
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
        Ok(Self { wire_ms, standard: Standard::fit::<INPUTS>(values.as_chunks().0, 0.02) })
    }

    /// Scales raw rows.
    pub fn apply(&self, rows: &[[f64; INPUTS]], device: &Device) -> Scaled {
        let scaled = ratios(rows, self.wire_ms, device);
        Scaled { inputs: self.standard.apply(scaled.inputs, device), ..scaled }
    }
}
