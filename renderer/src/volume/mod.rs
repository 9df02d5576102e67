//! Volumes on disk, and the voxels that a rank reads from them.

mod decode;
mod nrrd;
mod raw;
mod resample;
mod scalar;
mod store;

use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use framecast::internal::partition::Brick;

pub use raw::{RawOptions, parse_size, parse_spacing};
pub use scalar::{Scalar, Texel};
pub use store::Voxels;

use crate::scene::Grid;

/// The most voxels along one side. Their coordinates stay exact in the shader's floats.
const LONGEST_SIDE: u32 = 1 << 20;
/// The most voxels in one slice, which is the unit of reading.
const LARGEST_SLICE: u64 = 1 << 30;
/// 16,384³.
const MOST_VOXELS: u64 = 1 << 42;

/// How the voxels' bytes are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    Raw,
    Gzip,
    Bzip2,
    Text,
}

/// A volume whose header has been read.
#[derive(Clone, Debug)]
pub struct Volume {
    /// The file that the user named.
    pub path: PathBuf,
    /// Its size and spacing.
    pub grid: Grid,
    /// The type of a stored voxel.
    pub scalar: Scalar,
    big_endian: bool,
    encoding: Encoding,
    /// The file with the voxels.
    data: PathBuf,
    /// Where they, or their compressed stream, start in it.
    offset: u64,
    /// Decoded bytes before the first voxel; none if the voxels are the last bytes.
    skip: Option<u64>,
}

/// Fails if the renderer would not take a volume of this size.
pub fn check_size(size: [u32; 3]) -> Result<()> {
    let [x, y, z] = size;
    ensure!(
        size.iter().all(|side| (1..=LONGEST_SIDE).contains(side))
            && u64::from(x) * u64::from(y) <= LARGEST_SLICE
            && Brick::whole(size).voxels() <= MOST_VOXELS,
        "{x} x {y} x {z} voxels is outside the limits of 1 to 2^20 a side, 2^30 a slice and \
         2^42 in all; check the sizes"
    );
    Ok(())
}

/// Opens a plain file. A pipe or a device could block, or never end.
fn open_file(path: &Path) -> Result<std::fs::File> {
    ensure!(path.metadata()?.is_file(), "it is not a plain file");
    Ok(std::fs::File::open(path)?)
}

impl Volume {
    /// Reads the header of an NRRD file, or takes a raw file's from `raw` or from its name.
    pub fn open(path: &Path, raw: &RawOptions) -> Result<Self> {
        Self::read_header(path, raw).with_context(|| path.display().to_string())
    }

    fn read_header(path: &Path, raw: &RawOptions) -> Result<Self> {
        let mut volume = match nrrd::open(path)? {
            Some(_) if raw.describes_voxels() => {
                bail!("an NRRD file states its own size, type and byte order; leave those out")
            }
            Some(volume) => volume,
            None => raw::open(path, raw)?,
        };
        volume.grid.spacing = raw.spacing.unwrap_or(volume.grid.spacing);
        check_size(volume.grid.size)?;
        let spacing = volume.grid.spacing;
        ensure!(
            spacing.iter().all(|side| (1e-30..=1e30).contains(side)),
            "a voxel cannot have the sides {spacing:?}; correct the header, or give --spacing"
        );
        if volume.encoding == Encoding::Raw {
            let held = volume.data.metadata()?.len().saturating_sub(volume.offset);
            // An editor may have added a line's end. Anything else there could mean a shift.
            let needed = volume.skip.map(|skip| skip.saturating_add(volume.bytes()));
            let ending: &[u8] = match needed.and_then(|needed| held.checked_sub(needed)) {
                Some(1) => b"\n",
                Some(2) => b"\r\n",
                _ => b"",
            };
            let (mut found, without) = (vec![0; ending.len()], held - ending.len() as u64);
            open_file(&volume.data)?.read_exact_at(&mut found, volume.offset + without)?;
            volume.offset += volume.voxels_start(if found == ending { without } else { held })?;
        }
        Ok(volume)
    }

    fn bytes(&self) -> u64 {
        Brick::whole(self.grid.size).voxels() * self.scalar.bytes() as u64
    }

    /// The header's file and the voxels' file, which may be the same.
    pub fn files(&self) -> [&Path; 2] {
        [&self.path, &self.data]
    }

    /// Where the voxels start in `held` decoded bytes, which must be as many as the header says.
    fn voxels_start(&self, held: u64) -> Result<u64> {
        let needed = self.bytes();
        let start = self.skip.unwrap_or(held.saturating_sub(needed));
        let held = held.saturating_sub(start);
        let [x, y, z] = self.grid.size;
        ensure!(
            held == needed,
            "{} has {held} bytes of voxels, but {x} x {y} x {z} of {} needs {needed}; \
             check the sizes and the type, and that the file is whole",
            self.data.display(),
            self.scalar
        );
        Ok(start)
    }

    /// The file's name without its folder.
    pub fn name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// Text that changes when the voxels' file does.
    pub fn stamp(&self) -> Result<String> {
        let file = self.data.metadata()?;
        let changed = file.modified()?.duration_since(std::time::UNIX_EPOCH);
        let changed = changed.unwrap_or_default().as_nanos();
        Ok(format!("{} {changed} {} {}", file.len(), self.scalar, self.big_endian))
    }
}
