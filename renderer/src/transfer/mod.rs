//! From a voxel's value to its colour and opacity.

mod colour;
mod curve;
mod named;
mod paraview;
mod slicer;

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use framecast::internal::disk;
use sha2::{Digest, Sha256};

use crate::volume::Levels;
use colour::{Rgb, Space};
use curve::Curve;

/// Entries in the table that the shader reads. Its `LAST_ENTRY` is one less.
pub const ENTRIES: usize = 4096;
/// An opacity is that of a layer this share of the volume's longest side thick, so that a scan
/// looks the same at any resolution.
pub const LAYER_SHARE: f64 = 0.01;
const LIMIT_MIB: u64 = 16;

/// The values of a volume that a transfer function's points are laid over.
#[derive(Clone, Copy, Debug)]
enum Over {
    /// From the least to the greatest.
    Whole,
    /// From the background on.
    Subject,
    /// The values that its points name.
    OwnValues,
}

/// A transfer function.
#[derive(Clone, Debug)]
pub struct Transfer {
    name: String,
    colour: Curve<Rgb>,
    space: Space,
    opacity: Curve<f64>,
    over: Over,
}

impl Transfer {
    /// The functions that need no file.
    pub const NAMES: [&str; 5] = ["default", "fog", "gray", "heat", "ct-bone"];

    /// The function of this name, or else the ParaView or 3D Slicer file at this path from `folder`.
    pub fn open(name: &Path, folder: &Path) -> Result<Self> {
        if let Some(transfer) = name.to_str().and_then(named::find) {
            return Ok(transfer);
        }
        let path = folder.join(name);
        ensure!(
            path.is_file(),
            "{name:?} is neither a transfer function nor a file; use {}, or a .json or .vp file",
            Self::NAMES.join(", ")
        );
        let text = disk::read_text(&path, LIMIT_MIB)?;
        let mut transfer = Self::from_text(&text).with_context(|| path.display().to_string())?;
        // A profile or a sweep that is resumed must notice an edit.
        let digest = format!("{:x}", Sha256::digest(&text));
        transfer.name = format!("{} ({digest:.8})", name.file_name().unwrap_or_default().display());
        Ok(transfer)
    }

    /// Reads a ParaView preset or a 3D Slicer volume property.
    pub fn from_text(text: &str) -> Result<Self> {
        match text.trim_start().starts_with(['[', '{']) {
            true => paraview::read(text),
            false => slicer::read(text),
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its first and its last point.
    fn ends(&self) -> [f64; 2] {
        let (a, b) = (self.colour.ends(), self.opacity.ends());
        [a[0].min(b[0]), a[1].max(b[1])]
    }

    /// The values at the table's first and last entry, for a volume with these levels.
    pub fn span(&self, levels: &Levels) -> [f64; 2] {
        match self.over {
            Over::Whole => levels.whole,
            Over::Subject => levels.subject,
            Over::OwnValues => self.ends(),
        }
    }

    /// A warning, if it is for values that this volume hardly has.
    pub fn mismatch(&self, levels: &Levels) -> Option<String> {
        let ([start, end], [least, most]) = (self.span(levels), levels.whole);
        let shared = end.min(most) - start.max(least);
        let [a, b] = levels.subject;
        let misses = shared < 0.01 * (b - a).abs().max(end - start);
        (matches!(self.over, Over::OwnValues) && misses).then(|| {
            format!(
                "the transfer function {} is for values from {start} to {end}, and the volume's \
                 are {least} to {most}; rescale it to them, or use --transfer default",
                self.name
            )
        })
    }

    /// Colour and opacity at `place`, from 0 at its first point to 1 at its last.
    pub fn at(&self, place: f64) -> [f64; 4] {
        let [start, end] = self.ends();
        let value = start + (end - start) * place;
        let [r, g, b] = self.colour.at(value, |from, to, share| self.space.mix(from, to, share));
        [r, g, b, self.opacity.at(value, curve::mix)].map(|channel| channel.clamp(0.0, 1.0))
    }

    /// The premultiplied colours of a step that is `layers` thick.
    pub fn table(&self, layers: f64) -> Vec<[f32; 4]> {
        let entry = |index: usize| {
            let [r, g, b, opacity] = self.at(index as f64 / (ENTRIES - 1) as f64);
            let alpha = 1.0 - (1.0 - opacity).powf(layers);
            [r, g, b, 1.0].map(|channel| (channel * alpha) as f32)
        };
        (0..ENTRIES).map(entry).collect()
    }

    /// A function from a file, whose points are in the volume's own units.
    fn in_own_values(colour: Curve<Rgb>, space: Space, opacity: Curve<f64>) -> Result<Self> {
        let transfer = Self { name: String::new(), colour, space, opacity, over: Over::OwnValues };
        let [start, end] = transfer.ends();
        ensure!(start < end, "all its points are at {start}; give points at two values or more");
        Ok(transfer)
    }
}

impl FromStr for Transfer {
    type Err = Error;

    /// One of [`Self::NAMES`]. No file is opened, so the text may come from anyone.
    fn from_str(text: &str) -> Result<Self> {
        named::find(text).with_context(|| {
            format!("{text:?} is not a transfer function; use {}", Self::NAMES.join(", "))
        })
    }
}
