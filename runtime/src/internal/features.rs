//! What the models of one cluster are given. The trainer and the predictor both call this.

use super::histogram::BINS;
use crate::{Load, Query, Volume};

/// The number of a `thesis` model's inputs.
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

/// The number of inputs of a model that knows sizes alone.
pub const SIZES: usize = 6;

/// Their names.
pub const SIZE_NAMES: [&str; SIZES] =
    ["width", "height", "nodes", "volume_x", "volume_y", "volume_z"];

/// Their values for `query` of `volume`.
pub fn sizes(query: &Query, volume: Volume) -> [f64; SIZES] {
    let [x, y, z] = volume.size();
    [query.image.width(), query.image.height(), query.nodes, x, y, z].map(f64::from)
}

/// The sides of a square and a cube that have as many pixels and voxels as these [`sizes`].
pub fn sides([width, height, _, x, y, z]: [f64; SIZES]) -> [f64; 2] {
    [(width * height).sqrt(), (x * y * z).cbrt()]
}

/// The names of the [`shapes`].
pub const SHAPE_NAMES: [&str; 2] = ["image_aspect", "volume_aspect"];

/// The image's width over its height, and the volume's longest side over its shortest.
pub fn shapes([width, height, _, x, y, z]: [f64; SIZES]) -> [f64; 2] {
    [width / height, x.max(y).max(z) / x.min(y).min(z)]
}

/// The unit of the input with this name.
pub fn unit(name: &str) -> &'static str {
    match name {
        "width" | "height" => "pixels",
        "nodes" => "nodes",
        _ if name.starts_with("volume") => "voxels",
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
