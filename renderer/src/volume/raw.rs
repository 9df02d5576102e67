//! Voxels with no header.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail};

use super::{Encoding, Scalar, Volume};
use crate::scene::Grid;

/// What a raw file cannot say about itself.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Raw volumes")]
pub struct RawOptions {
    /// Voxels along x, y and z, unless the name has them, as head_256x256x128_uint8.raw does
    #[arg(long, value_name = "XxYxZ", value_parser = parse_size)]
    pub size: Option<[u32; 3]>,
    /// A voxel's type, unless the name has it: uint8, int16, float32 and so on
    #[arg(long = "type", value_name = "TYPE")]
    pub scalar: Option<Scalar>,
    /// The bytes of a voxel are stored with the most significant first
    #[arg(long)]
    pub big_endian: bool,
    /// The sides of a voxel [default: a header's, or 1x1x1]
    #[arg(long, value_name = "XxYxZ", value_parser = parse_spacing)]
    pub spacing: Option<[f64; 3]>,
}

impl RawOptions {
    pub(super) fn describes_voxels(&self) -> bool {
        self.size.is_some() || self.scalar.is_some() || self.big_endian
    }
}

fn triple<T: FromStr>(text: &str) -> Option<[T; 3]> {
    let parts = text.split(['x', 'X']).map(|part| part.trim().parse().ok());
    parts.collect::<Option<Vec<T>>>()?.try_into().ok()
}

/// Reads `256x256x128`.
pub fn parse_size(text: &str) -> Result<[u32; 3]> {
    triple(text).with_context(|| format!("{text:?} is not a volume's size; write 256x256x128"))
}

/// Reads `1x1x2.5`.
pub fn parse_spacing(text: &str) -> Result<[f64; 3]> {
    triple(text).with_context(|| format!("{text:?} is not a spacing; write 1x1x2.5"))
}

pub(super) fn open(path: &Path, options: &RawOptions) -> Result<Volume> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let words = || stem.rsplit(['_', '-', '.', ' ']);
    let size = options.size.or_else(|| words().find_map(triple));
    let scalar = options.scalar.or_else(|| words().find_map(|w| w.parse().ok()));
    let (Some(size), Some(scalar)) = (size, scalar) else {
        bail!(
            "it is not NRRD, and only NRRD and raw voxels are read; for raw ones give --size and \
             --type, or a name like head_256x256x128_uint8.raw"
        );
    };
    let spacing = [1.0; 3];
    Ok(Volume {
        path: path.to_owned(),
        grid: Grid { size, spacing },
        scalar,
        big_endian: options.big_endian,
        encoding: Encoding::Raw,
        data: path.to_owned(),
        offset: 0,
        skip: Some(0),
    })
}
