//! From texels to colours.

use crate::transfer::MOST_STRETCHES;

/// How far a shader's floats may be off, as a share of the numbers that they are computed from.
const ROUNDING: f64 = 1e-6;
/// `SAME_TEXEL` in `cast.wgsl`.
const SAME_TEXEL: f64 = 0.25 / 65535.0;

/// A transfer function, as the raycaster applies it to one volume.
#[derive(Clone, Debug)]
pub struct Shading {
    /// The transfer function for one step.
    pub table: Vec<[f32; 4]>,
    /// For each of the table's stretches: a sampled texel times the first, plus the second, is its
    /// place there from 0 to 1.
    pub value_maps: Vec<[f64; 2]>,
    /// How many entries further each stretch ends than it begins.
    pub entries_per_stretch: usize,
    /// Whether a sample is the nearest voxel, and not interpolated.
    pub takes_nearest: bool,
    /// What the shader reads from an empty voxel, if the volume has any.
    pub empty_sample: Option<f64>,
    /// The distance between samples in world space.
    pub step_length: f64,
    /// Whether rays pass over empty space. A brick keeps what it was loaded with.
    pub skips: bool,
}

impl Shading {
    /// The fastest of the shader's entry points that can draw this.
    pub(super) fn entry_point(&self) -> &'static str {
        let is_even = self.value_maps.len() == 1;
        match (self.takes_nearest, self.empty_sample.is_some(), is_even) {
            (false, false, true) => "main",
            (false, false, false) => "linear_in_stretches",
            (false, true, true) => "around_gaps",
            (false, true, false) => "around_gaps_in_stretches",
            (true, _, true) => "nearest",
            (true, _, false) => "nearest_in_stretches",
        }
    }

    /// The stretches' scales, and then their offsets. One that is not used adds nothing to a place.
    pub(super) fn stretch_rows(&self) -> Vec<[f32; 4]> {
        let mut numbers = [0.0; 2 * MOST_STRETCHES];
        for (stretch, [scale, offset]) in self.value_maps.iter().enumerate() {
            numbers[stretch] = *scale as f32;
            numbers[MOST_STRETCHES + stretch] = *offset as f32;
        }
        numbers.as_chunks().0.to_vec()
    }

    /// The first and the last entry of the table that the shader may read for values in `range`.
    fn entries(&self, range: [f32; 2]) -> [usize; 2] {
        let mut passed = [0.0; 2];
        for [scale, offset] in &self.value_maps {
            let [a, b] = range.map(|value| f64::from(value) * scale);
            let slack = |scaled: f64| ROUNDING * (scaled.abs() + offset.abs());
            passed[0] += ((a - slack(a)).min(b - slack(b)) + offset).clamp(0.0, 1.0);
            passed[1] += ((a + slack(a)).max(b + slack(b)) + offset).clamp(0.0, 1.0);
        }
        let [first, last] = passed.map(|passed| passed * self.entries_per_stretch as f64);
        [first * (1.0 - ROUNDING), last * (1.0 + ROUNDING)].map(|entry| (entry + 0.5) as usize)
    }

    /// Tells whether any value from the least to the greatest of two has a colour or an opacity.
    pub(super) fn visibility(&self) -> impl Fn([f32; 2]) -> bool {
        let mut shown_before = vec![0_u32];
        for (index, entry) in self.table.iter().enumerate() {
            shown_before.push(shown_before[index] + u32::from(*entry != [0.0; 4]));
        }
        move |range| {
            let is_no_value = |value: &f32| {
                let apart = |empty: f64| f64::from(*value - empty as f32).abs();
                self.empty_sample.is_some_and(|empty| apart(empty) < SAME_TEXEL)
            };
            let [first, last] = self.entries(range);
            shown_before[last + 1] > shown_before[first] && !range.iter().all(is_no_value)
        }
    }
}
