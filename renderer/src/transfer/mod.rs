//! From a voxel's value to its colour and opacity.
//!
//! A [`Transfer`] is two curves, by name or from a file. A `Layout` lays them over one volume's
//! values, and a [`Table`] samples that for the shader.

mod colour;
mod curve;
mod layout;
mod named;
mod paraview;
mod paraview_xml;
mod presets;
mod range;
mod slicer;
mod table;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use framecast_io::input;
use sha2::{Digest, Sha256};

use crate::number::short;
use crate::volume::{Content, Levels};
use colour::{Rgb, Space};
use curve::Curve;
use layout::{Layout, Scale};
pub use range::Range;
use table::Samples;
pub use table::{MOST_STRETCHES, Table};

/// An opacity is that of a layer this share of the volume's longest side thick, so that a scan
/// looks the same at any resolution.
pub const LAYER_SHARE: f64 = 0.01;
const LIMIT_MIB: u64 = 16;

/// The values of a volume that a transfer function's points are laid over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Over {
    /// From the least to the greatest.
    Whole,
    /// From the background on, to each side on which something stands out.
    Subject,
    /// The opacity likewise, and the colours once across all of that.
    SubjectAsColourMap,
    /// The values that its points name.
    OwnValues,
}

/// A transfer function.
#[derive(Clone, Debug)]
pub struct Transfer {
    name: String,
    file: Option<PathBuf>,
    /// The curves' points are on this scale already.
    scale: Scale,
    colour: Curve<Rgb>,
    space: Space,
    opacity: Curve<f64>,
    over: Over,
    /// The user's choice of values, which goes before `over`.
    range: Option<Range>,
    takes_nearest: bool,
}

impl Transfer {
    /// The functions that need no file.
    pub const NAMES: [&str; 5] = ["default", "fog", "gray", "heat", "ct-bone"];

    /// The function of this name, or else the ParaView or 3D Slicer file at this path from `folder`.
    /// `preset` chooses among several in one file.
    pub fn open(name: &Path, preset: Option<&str>, folder: &Path) -> Result<Self> {
        if let Some(transfer) = name.to_str().and_then(named::find) {
            ensure!(
                preset.is_none(),
                "--preset chooses among the presets of a file; name that with --transfer"
            );
            return Ok(transfer);
        }
        let path = folder.join(name);
        ensure!(
            path.is_file(),
            "{name:?} is neither a transfer function nor a file; use {}, or a .json, .xml or .vp file",
            Self::NAMES.join(", ")
        );
        let text = input::read_text(&path, LIMIT_MIB)?;
        let read = Self::from_text(&text, preset).with_context(|| path.display().to_string())?;
        // A profile or a sweep that is resumed must notice an edit, and another preset.
        let digest = format!("{:x}", Sha256::digest(&text));
        let file_name = name.file_name().unwrap_or_default().display();
        let choice = preset.map(|preset| format!(", preset {preset}")).unwrap_or_default();
        Ok(Self { name: format!("{file_name} ({digest:.8}){choice}"), file: Some(path), ..read })
    }

    /// Reads a ParaView preset or colour map, or a 3D Slicer volume property.
    pub fn from_text(text: &str, preset: Option<&str>) -> Result<Self> {
        match text.trim_start().chars().next() {
            Some('<') => paraview_xml::read(text, preset),
            Some('{') if slicer::is_json(text) => slicer::read_json(text, preset),
            Some('[' | '{') => paraview::read(text, preset),
            _ => slicer::read_lines(text, preset),
        }
    }

    /// The same function with its first and last point moved to the ends of `range`, if there is one.
    pub fn over_range(self, range: Option<Range>) -> Result<Self> {
        ensure!(
            self.scale == Scale::Linear || range.is_none_or(|range| range.is_positive()),
            "the transfer function {} is logarithmic; give a --range above zero",
            self.name
        );
        Ok(Self { range, ..self })
    }

    /// The same function over the range that was given to `other`, unless its values are its own.
    #[must_use]
    pub fn sharing_range_of(self, other: &Self) -> Self {
        if self.over == Over::OwnValues { self } else { Self { range: other.range, ..self } }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file that it was read from.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Whether it is stretched over the values that the volume happens to have.
    pub fn follows_data(&self) -> bool {
        self.range.is_none() && self.over != Over::OwnValues
    }

    /// The range that the user gave it.
    pub fn range(&self) -> Option<Range> {
        self.range
    }

    /// Whether it is for the nearest voxel's value, as labels need, and not an interpolated one.
    pub fn takes_nearest(&self) -> bool {
        self.takes_nearest
    }

    /// Its first and its last point, on its scale.
    fn ends(&self) -> [f64; 2] {
        let a = self.colour.ends();
        let b = self.opacity.ends();
        [a[0].min(b[0]), a[1].max(b[1])]
    }

    /// The least and the greatest value at which it changes, for a volume with these levels.
    pub fn span(&self, levels: &Levels) -> [f64; 2] {
        Layout::new(self, levels).span()
    }

    /// The colour and the opacity of `value` in such a volume.
    pub fn at(&self, value: f64, levels: &Levels) -> [f64; 4] {
        Layout::new(self, levels).at(value)
    }

    /// The table for such a volume, and a step that is `layers` thick.
    pub fn table(&self, levels: &Levels, layers: f64) -> Table {
        let samples = match (levels.are_whole_numbers, self.takes_nearest) {
            (false, _) => Samples::Any,
            (true, false) => Samples::OftenWhole,
            (true, true) => Samples::Whole,
        };
        Table::new(&Layout::new(self, levels), samples, layers)
    }

    /// The lowest label, if the volume holds labels and this function draws them all alike.
    pub fn common_label(&self, levels: &Levels) -> Option<f64> {
        let is_alike = self.over == Over::Subject && self.range.is_none();
        (is_alike && levels.content == Content::Labels).then_some(levels.subject[1])
    }

    /// A warning, if it may not show what the user wants to see of such a volume.
    pub fn mismatch(&self, levels: &Levels) -> Option<String> {
        let [least, most] = levels.whole;
        let show = |ends: [f64; 2]| ends.map(short).join(" to ");
        if self.follows_data() {
            return (self.over != Over::Whole && levels.content == Content::Unclear).then(|| {
                format!(
                    "the subject is unclear, since no even background surrounds it: of the values \
                     from {}, those from {} are drawn; choose others with --range LOW:HIGH",
                    show(levels.whole),
                    show(levels.subject)
                )
            });
        }
        let [start, end] = self.span(levels);
        let shared = end.min(most) - start.max(least);
        let subject = (levels.subject[1] - levels.subject[0]).abs();
        let misses = match (self.range, self.scale) {
            (None, Scale::Linear) => shared < 0.01 * subject.max(end - start),
            _ => shared < 0.0,
        };
        misses.then(|| {
            format!(
                "the transfer function {} is for values from {}, and the volume's are {}; \
                 move it to them with --range LOW:HIGH",
                self.name,
                show([start, end]),
                show(levels.whole)
            )
        })
    }

    /// A function from a file, whose points are in the volume's own units.
    fn in_own_values(colour: Curve<Rgb>, space: Space, opacity: Curve<f64>) -> Result<Self> {
        let transfer = Self { colour, space, opacity, over: Over::OwnValues, ..named::default() };
        let [start, end] = transfer.ends();
        ensure!(start < end, "all its points are at {start}; give points at two values or more");
        Ok(transfer)
    }

    /// A map of colours alone, which has no units, with the default opacity.
    fn colour_map(colour: Curve<Rgb>, space: Space) -> Self {
        let colour = colour.stretched([0.0, 1.0]);
        Self { colour, space, over: Over::SubjectAsColourMap, ..named::default() }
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
