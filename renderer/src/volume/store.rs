//! Reading any box of voxels, and nothing beside it.

use std::fs::File;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};
use framecast::internal::partition::Brick;

use super::{Encoding, Texel, Volume, open_file, resample};
use crate::scene::Grid;

/// The bytes that are read or uploaded at a time.
const SLAB_BYTES: u64 = 1 << 20;

/// Part of a volume, ready to be read in any order, at its own size or another.
#[derive(Debug)]
pub struct Voxels {
    volume: Volume,
    grid: Grid,
    file: File,
    /// The stored voxels that `file` holds from `offset` on.
    held: Brick,
    offset: u64,
    /// What NaN and infinite voxels are read as.
    filler: f32,
}

impl Voxels {
    /// Prepares to read `brick` and its ghosts from the volume rescaled to `size`.
    pub fn open(volume: &Volume, size: [u32; 3], brick: &Brick) -> Result<Self> {
        let stored = volume.grid.size;
        let opened = if volume.encoding == Encoding::Raw {
            open_file(&volume.data).map(|file| (file, Brick::whole(stored), volume.offset))
        } else {
            let region = resample::source(&brick.with_ghosts(size), size, stored);
            volume.decode(&region).map(|file| (file, region, 0))
        };
        let (file, held, offset) = opened.with_context(|| volume.path.display().to_string())?;
        Ok(Self {
            volume: volume.clone(),
            grid: if size == stored { volume.grid } else { volume.grid.resized(size) },
            file,
            held,
            offset,
            filler: f32::NAN,
        })
    }

    /// The size and spacing in which it is read.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The type in which it is read.
    pub fn texel(&self) -> Texel {
        self.volume.scalar.texel()
    }

    /// The texel that stands for a stored value of zero.
    pub fn zero(&self) -> f32 {
        -self.volume.scalar.zero() as f32
    }

    /// From now on, reads voxels that are not finite as `value`.
    pub fn fill_gaps_with(&mut self, value: f32) {
        self.filler = value;
    }

    /// `brick` in pieces of about a megabyte, each of whole rows.
    pub fn slabs(&self, brick: Brick) -> impl Iterator<Item = Brick> + use<> {
        let [width, height, _] = brick.size().map(u64::from);
        let rows = (SLAB_BYTES / (width * self.texel().bytes() as u64)).max(1);
        let (rows, slices) = (rows.min(height) as u32, (rows / height).max(1) as u32);
        let starts = move |axis: usize, step: u32| {
            (brick.low[axis]..brick.high[axis]).step_by(step as usize)
        };
        starts(2, slices).flat_map(move |z| {
            starts(1, rows).map(move |y| Brick {
                low: [brick.low[0], y, z],
                high: [brick.high[0], brick.high[1].min(y + rows), brick.high[2].min(z + slices)],
            })
        })
    }

    /// The least and greatest finite stored texel under `brick`, if it has any.
    pub fn range(&self, brick: &Brick) -> Result<Option<[f32; 2]>> {
        let source = resample::source(brick, self.grid.size, self.volume.grid.size);
        let (mut least, mut most) = (f32::INFINITY, f32::NEG_INFINITY);
        let mut texels = Vec::new();
        for slab in self.slabs(source) {
            texels.resize(slab.voxels() as usize * self.texel().bytes(), 0);
            self.read_stored(&slab, &mut texels)?;
            for some in texels.chunks(1 << 14) {
                for value in self.texel().values(some) {
                    (least, most) = (least.min(value), most.max(value));
                }
            }
        }
        Ok((least <= most).then_some([least, most]))
    }

    /// Fills `texels` with those of `brick`, x fastest.
    pub fn read(&self, brick: &Brick, texels: &mut [u8]) -> Result<()> {
        let (size, stored) = (self.grid.size, self.volume.grid.size);
        if size == stored {
            return self.read_stored(brick, texels);
        }
        let read = |part: &Brick, texels: &mut [u8]| self.read_stored(part, texels);
        resample::read(brick, size, stored, self.texel(), read, texels)
    }

    fn read_stored(&self, brick: &Brick, texels: &mut [u8]) -> Result<()> {
        let (scalar, texel) = (self.volume.scalar, self.texel());
        let [width, height, _] = brick.size().map(|side| side as usize);
        let [held_width, held_height, _] = self.held.size().map(u64::from);
        let [x, y, z] = [0, 1, 2].map(|axis| u64::from(brick.low[axis] - self.held.low[axis]));
        // Rows that lie end to end in the file are read together.
        let rows = if width as u64 == held_width { height } else { 1 };
        let mut stored = vec![0; rows * width * scalar.bytes()];
        for (run, out) in texels.chunks_mut(rows * width * texel.bytes()).enumerate() {
            let (slice, row) = ((run * rows / height) as u64, (run * rows % height) as u64);
            let first = ((z + slice) * held_height + y + row) * held_width + x;
            self.file
                .read_exact_at(&mut stored, self.offset + first * scalar.bytes() as u64)
                .with_context(|| format!("{} could not be read", self.volume.data.display()))?;
            scalar.to_texels(self.volume.big_endian, &stored, out);
        }
        if texel == Texel::F32 {
            for value in texels.as_chunks_mut().0 {
                if !f32::from_ne_bytes(*value).is_finite() {
                    *value = self.filler.to_ne_bytes();
                }
            }
        }
        Ok(())
    }
}
