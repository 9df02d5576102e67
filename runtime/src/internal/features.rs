//! What the `thesis` network is given. The trainer and the predictor both call this.

use super::histogram::BINS;
use crate::{Load, Query};

/// The number of inputs.
pub const INPUTS: usize = 6 + BINS;

/// The inputs' names, which are also their columns in a table.
pub const NAMES: [&str; INPUTS] = [
    "width",
    "height",
    "nodes",
    "render_min_ms",
    "render_mean_ms",
    "render_max_ms",
    "bin0",
    "bin1",
    "bin2",
    "bin3",
    "bin4",
    "bin5",
    "bin6",
    "bin7",
    "bin8",
    "bin9",
];

/// The names of the histogram's bins.
pub const BIN_NAMES: &[&str] = NAMES.split_at(INPUTS - BINS).1;

/// The unit of the input with this name.
pub fn unit(name: &str) -> &'static str {
    match name {
        "width" | "height" => "pixels",
        "nodes" => "nodes",
        _ if name.ends_with("_ms") => "ms",
        _ => "share",
    }
}

/// The raw inputs for `query` with `load`, in the order of [`NAMES`].
pub fn inputs(query: &Query, load: &Load) -> [f64; INPUTS] {
    let load = &load.histogram;
    let sizes = [query.image.width(), query.image.height(), query.nodes].map(f64::from);
    let mut inputs = [0.0; INPUTS];
    inputs[..3].copy_from_slice(&sizes);
    inputs[3..6].copy_from_slice(&[load.min_ms(), load.mean_ms(), load.max_ms()]);
    inputs[6..].copy_from_slice(&load.bins());
    inputs
}
