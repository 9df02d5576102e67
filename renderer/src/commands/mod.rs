//! Each command's flags, and the flags that several share.

mod doctor;
mod inspect;
mod profile;
mod render;
mod serve;
mod sweep;

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use framecast::{Image, PixelFormat};
use framecast_render::communicator::Communicator;
use framecast_render::picture;
use framecast_render::scene::Style;
use framecast_render::transfer::{Range, Transfer};
use framecast_render::volume::{self, Fill, RawOptions, Volume, parse_size};

pub use doctor::Doctor;
pub use inspect::Inspect;
pub use profile::Profile;
pub use render::Render;
pub use serve::Serve;
pub use sweep::Sweep;

/// A volume, and how it is drawn.
#[derive(clap::Args)]
struct Scene {
    /// NRRD, MetaImage, NIfTI, VTK, Zarr, TIFF, HDF5, NetCDF, MRC, NumPy, BOV, .dat or raw voxels
    volume: PathBuf,
    /// The image's size
    #[arg(long, value_name = "WxH", default_value = "1024x1024")]
    image: Image,
    /// The transfer function: default, fog, gray, heat, ct-bone, ParaView's .json or .xml, or Slicer's .vp or .vp.json
    #[arg(long, value_name = "NAME|FILE", default_value = "default")]
    transfer: PathBuf,
    /// Which of that file's presets, by name or by number
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// The values at the transfer function's first and last point. For a dark subject, put the high one first [default: a preset's own, or the subject's]
    #[arg(long, value_name = "LOW:HIGH", allow_hyphen_values = true)]
    range: Option<Range>,
    #[command(flatten)]
    empty: EmptyVoxels,
    /// At 1 the volume just fits; more moves the camera closer, and at about 4 inside
    #[arg(long, default_value_t = 1.0)]
    zoom: f64,
    /// Voxels between samples
    #[arg(long, default_value_t = 1.0)]
    step: f64,
    /// Sample empty space too, as some renderers do. The picture is the same
    #[arg(long)]
    no_skip: bool,
    /// The pixels' format: rgba8, rgba16f or rgba32f
    #[arg(long, value_name = "FORMAT", default_value_t)]
    pixel: PixelFormat,
    /// Interpolate the volume to this size first
    #[arg(long, value_name = "XxYxZ", value_parser = parse_size)]
    rescale: Option<[u32; 3]>,
}

impl Scene {
    /// The volume, the size in which it is drawn, and the style.
    fn open(
        &self,
        communicator: &Communicator,
        raw: &RawOptions,
    ) -> Result<(Volume, [u32; 3], Style)> {
        picture::check_size(self.image)?;
        let volume = Volume::open(&self.volume, raw)?;
        volume.named_warnings().for_each(|warning| communicator.warn(warning));
        let size = self.rescale.unwrap_or(volume.grid.size);
        volume::check_size(size)?;
        let transfer = Transfer::open(&self.transfer, self.preset.as_deref(), "".as_ref())?;
        let style = Style {
            transfer: transfer.over_range(self.range)?,
            fill: self.empty.fill,
            zoom: self.zoom,
            step: self.step,
            pixel: self.pixel,
            skips: !self.no_skip,
        };
        style.check(&volume.grid.resized(size))?;
        Ok((volume, size, style))
    }

    /// Every file that the scene is read from.
    fn files<'s>(volume: &'s Volume, style: &'s Style) -> Vec<&'s Path> {
        volume.files().into_iter().chain(style.transfer.file()).collect()
    }
}

/// Which voxels have no data, besides those that are NaN.
#[derive(clap::Args)]
struct EmptyVoxels {
    /// The value of voxels that have no data, or none. auto detects 1e35, -9999 and their like
    #[arg(long, value_name = "VALUE", default_value = "auto", allow_hyphen_values = true)]
    fill: Fill,
}

/// Which devices render.
#[derive(clap::Args)]
struct Devices {
    /// Devices by index or UUID, which a machine's ranks take in turn [default: all its GPUs]
    #[arg(long = "device", value_name = "LIST", value_delimiter = ',')]
    named: Vec<String>,
}

fn gpu_count() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=64)
}

fn frame_count() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=65_535)
}

/// Prints a result. A reader that has left is no failure.
fn print(text: impl std::fmt::Display) -> Result<()> {
    let mut stdout = std::io::stdout();
    match write!(stdout, "{text}").and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("stdout"),
        _ => Ok(()),
    }
}
