//! Reading any box of voxels, and nothing beside it.

use anyhow::{Context, Result};
use framecast_core::partition::Brick;

use super::container::{Batches, Pass};
use super::resample::{self, Resampler};
use super::source::Source;
use super::{Fill, Grid, Levels, Survey, Texel, Volume, survey};
use crate::number::short;

/// The bytes that are read or uploaded at a time.
const SLAB_BYTES: u64 = 1 << 20;
/// Float texels are held within this, so that the difference of any two is finite.
const LARGEST_TEXEL: f64 = 1e30;
/// The float texel of an empty voxel. It is not NaN, which shaders need not support.
const EMPTY_FLOAT: f32 = 1e38;

/// Part of a volume, ready to be read in any order, at its own size or another.
#[derive(Debug)]
pub struct Voxels {
    volume: Volume,
    grid: Grid,
    source: Source,
    /// The stored number that is sampled as 0, and how much more is sampled as 1.
    origin: f64,
    unit: f64,
    /// The stored numbers that mark a voxel as empty, as NaN and the infinities do.
    fills: Vec<f64>,
    has_empty_voxels: bool,
    takes_nearest: bool,
    /// A greater stored number is read as this one.
    ceiling: Option<f64>,
    /// The float texel of the background. A NaN that the survey's sample missed is read as that.
    background: f32,
    /// The type in which a GPU holds it.
    held_texel: Texel,
    /// The bytes that a survey reads, if that is not all.
    sampled_bytes: Option<u64>,
}

impl Voxels {
    /// Prepares to read `brick` and its ghosts from the volume rescaled to `size`.
    pub fn open(volume: &Volume, size: [u32; 3], brick: &Brick) -> Result<Self> {
        let stored = volume.grid.size;
        let drawn = resample::source(&brick.with_ghosts(size), size, stored);
        let surveyed = survey::reach(brick, size, stored);
        let region = Brick {
            low: [0, 1, 2].map(|axis| drawn.low[axis].min(surveyed.low[axis])),
            high: [0, 1, 2].map(|axis| drawn.high[axis].max(surveyed.high[axis])),
        };
        let source = Source::open(volume, &region);
        Ok(Self {
            volume: volume.clone(),
            grid: if size == stored { volume.grid } else { volume.grid.resized(size) },
            source: source.with_context(|| volume.path.display().to_string())?,
            origin: volume.scalar.zero(),
            unit: volume.scalar.texel().full_scale(),
            fills: Vec::new(),
            has_empty_voxels: false,
            takes_nearest: false,
            ceiling: None,
            background: 0.0,
            held_texel: volume.scalar.texel(),
            sampled_bytes: None,
        })
    }

    pub(super) fn volume(&self) -> &Volume {
        &self.volume
    }

    pub(super) fn fills(&self) -> &[f64] {
        &self.fills
    }

    pub(super) fn is_empty(&self, number: f64) -> bool {
        !number.is_finite() || self.fills.contains(&number)
    }

    /// The size and spacing in which it is read.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The type in which it is read.
    pub fn texel(&self) -> Texel {
        self.volume.scalar.texel()
    }

    /// From now on, reads the volume at the size of `grid`. It must have been opened whole.
    pub fn set_grid(&mut self, grid: Grid) {
        self.grid = grid;
    }

    /// From now on, surveys a volume of over `most_bytes` by a sample of up to that size.
    pub fn survey_at_most(&mut self, most_bytes: u64) {
        self.sampled_bytes = (self.volume.stored_bytes() > most_bytes).then_some(most_bytes);
    }

    /// That size, if the volume is larger.
    pub fn sampled_bytes(&self) -> Option<u64> {
        self.sampled_bytes
    }

    /// From now on, a GPU holds it in `texel`, which must be no narrower than its own.
    pub fn hold_as(&mut self, texel: Texel) {
        self.held_texel = texel;
    }

    /// The type in which a GPU holds it.
    pub fn held_texel(&self) -> Texel {
        self.held_texel
    }

    /// [`Self::read`] in that type. A shader samples the same values from it.
    pub fn read_held(&self, brick: &Brick, texels: &mut [u8]) -> Result<()> {
        let own = self.texel();
        if self.held_texel == own {
            return self.read(brick, texels);
        }
        let mut narrow = vec![0; brick.voxels() as usize * own.bytes()];
        self.read(brick, &mut narrow)?;
        let gain = (self.held_texel.full_scale() / own.full_scale()) as f32;
        self.held_texel.store(own.values(&narrow).into_iter().map(|value| value * gain), texels);
        Ok(())
    }

    /// Finds the volume's fill values and levels, and reads texels to suit them from now on.
    ///
    /// `survey_all` gives the survey of the whole volume, and may be called several times.
    pub fn examine(
        &mut self,
        fill: Fill,
        survey_all: impl Fn(&Self) -> Result<Survey>,
    ) -> Result<Levels> {
        let found = fill.find(&self.volume.clone(), |fills| {
            self.fills = fills.to_vec();
            survey_all(self)
        })?;
        let may_be_unseen = self.sampled_bytes.is_some() && matches!(fill, Fill::Value(_));
        self.fills =
            if found.survey.filled > 0 || may_be_unseen { found.fills } else { Vec::new() };
        self.has_empty_voxels = found.survey.has_nan || !self.fills.is_empty();
        let levels = Levels::of(&found.survey, self.volume.scaling);
        if self.texel() == Texel::F32 {
            self.fit(&levels);
        }
        Ok(levels)
    }

    /// What to tell a user who asked for `fill`, once the volume is examined.
    pub fn fill_message(&self, fill: Fill) -> Option<String> {
        let path = self.volume.path.display();
        // What the file itself marks as no data is no guess of ours.
        let is_told = |number: &&f64| fill != Fill::Auto || !self.volume.fills.contains(number);
        let values =
            self.fills.iter().filter(is_told).map(|fill| short(self.volume.scaling.value(*fill)));
        let values = values.collect::<Vec<_>>().join(" or ");
        match fill {
            Fill::Auto if !values.is_empty() => Some(format!(
                "note: {path}: {values} is taken as a fill value, so those voxels are empty; \
                 if it is data, give --fill none"
            )),
            Fill::Value(value) if values.is_empty() => Some(format!(
                "warning: {path}: no voxel has the fill value {}; see its values with inspect",
                short(value)
            )),
            _ => None,
        }
    }

    /// Scales float texels to the subject, so that they keep the detail of any wider type.
    fn fit(&mut self, levels: &Levels) {
        let [start, end] = levels.subject.map(|value| self.volume.scaling.stored(value));
        let width = end - start;
        self.unit = if width.is_normal() { width } else { 1.0 };
        // Floats are finest near zero, where a logarithmic scale needs it. So only a subject that
        // is far from zero is moved there.
        self.origin = if start.abs() > 16.0 * width.abs() { start } else { 0.0 };
        self.background = ((start - self.origin) / self.unit) as f32;
    }

    /// From now on, rescales by taking the nearest voxel, so that no new value arises.
    pub fn take_nearest(&mut self) {
        self.takes_nearest = true;
    }

    /// From now on, reads every label as the `lowest`. Between a high one and the background,
    /// interpolation would pass the lowest early, and so swell it.
    pub fn merge_labels(&mut self, lowest: f64) {
        self.ceiling = Some(self.volume.scaling.stored(lowest));
    }

    /// The texel of an empty voxel, if the volume has any.
    fn empty_texel(&self) -> Option<f32> {
        match self.texel() {
            Texel::F32 => self.has_empty_voxels.then_some(EMPTY_FLOAT),
            _ => self.fills.first().map(|fill| (fill - self.origin) as f32),
        }
    }

    /// What a shader reads from an empty voxel, if the volume has any.
    pub fn empty_sample(&self) -> Option<f64> {
        self.empty_texel().map(|texel| f64::from(texel) / self.texel().full_scale())
    }

    /// The factor and the offset that take a sampled texel to its place in `span`, from 0 to 1.
    pub fn value_map(&self, [start, end]: [f64; 2]) -> [f64; 2] {
        let scaling = self.volume.scaling;
        let map = [self.unit * scaling.slope, scaling.value(self.origin) - start];
        map.map(|part| (part / (end - start)).clamp(-LARGEST_TEXEL, LARGEST_TEXEL))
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

    /// The same in the order in which chunks are best read: batch after batch of them, each decoded
    /// on all cores. So no chunk is decoded twice, and few are kept.
    pub fn stream(&self, brick: Brick) -> impl Iterator<Item = Result<Brick>> {
        let size = self.grid.size;
        let stored = self.volume.grid.size;
        let batches: Batches<'_> = match size == stored {
            true => self.source.batches(brick, Pass::Last),
            // A rescaled batch may reach into more chunks than are kept, so it is not loaded whole.
            false => Box::new(self.volume.batching().resized(stored, size).batches(brick).map(Ok)),
        };
        batches.flat_map(|batch| {
            let slabs = batch.as_ref().ok().map(|batch| self.slabs(*batch));
            batch.err().map(Err).into_iter().chain(slabs.into_iter().flatten().map(Ok))
        })
    }

    /// A brick of the stored volume in batches of chunks, which are kept to be read again.
    pub(super) fn batches(&self, brick: Brick) -> Batches<'_> {
        self.source.batches(brick, Pass::Early)
    }

    /// The numbers in a brick of the stored volume, x fastest.
    pub(super) fn numbers(&self, brick: &Brick) -> Result<Vec<f64>> {
        let mut stored = vec![0; brick.voxels() as usize * self.volume.scalar.bytes()];
        self.read_stored(brick, &mut stored)?;
        Ok(self.volume.scalar.numbers(&stored))
    }

    /// The same after slope and intercept.
    pub fn values(&self, brick: &Brick) -> Result<Vec<f64>> {
        let numbers = self.numbers(brick)?.into_iter();
        Ok(numbers.map(|number| self.volume.scaling.value(number)).collect())
    }

    /// Fills `texels` with those of `brick`, x fastest.
    pub fn read(&self, brick: &Brick, texels: &mut [u8]) -> Result<()> {
        let size = self.grid.size;
        let stored = self.volume.grid.size;
        if size == stored {
            return self.read_texels(brick, texels);
        }
        let resampler = Resampler {
            size,
            stored,
            texel: self.texel(),
            empty: self.empty_texel(),
            takes_nearest: self.takes_nearest,
        };
        resampler.read(brick, |part, texels| self.read_texels(part, texels), texels)
    }

    fn read_texels(&self, brick: &Brick, texels: &mut [u8]) -> Result<()> {
        let scalar = self.volume.scalar;
        let ceiling = self.ceiling.unwrap_or(f64::INFINITY);
        let origin = self.origin;
        let gain = self.unit.recip();
        if self.texel() == Texel::F32 {
            let mut stored = vec![0; brick.voxels() as usize * scalar.bytes()];
            self.read_stored(brick, &mut stored)?;
            let texel = |number: f64| {
                ((number - origin) * gain).clamp(-LARGEST_TEXEL, LARGEST_TEXEL) as f32
            };
            let marks_empty = self.has_empty_voxels || self.ceiling.is_some();
            if marks_empty && !self.fills.is_empty() {
                scalar.to_floats(&stored, texels, |number| match self.is_empty(number) {
                    true => EMPTY_FLOAT,
                    false => texel(number.min(ceiling)),
                });
            } else if marks_empty || self.sampled_bytes.is_some() {
                // With no list of fill values to search, this becomes vector instructions.
                let gap = if marks_empty { EMPTY_FLOAT } else { self.background };
                scalar.to_floats(&stored, texels, |number| {
                    let own = texel(if number > ceiling { ceiling } else { number });
                    if number.abs() < f64::INFINITY { own } else { gap }
                });
            } else {
                scalar.to_floats(&stored, texels, texel);
            }
        } else if self.fills.len() > 1 || self.ceiling.is_some() {
            // A shader knows one empty texel, so all fill values become the first.
            let texel = |number: f64| match self.is_empty(number) {
                true => (self.fills[0] - origin) as f32,
                false => (number.min(ceiling) - origin) as f32,
            };
            self.texel().store(self.numbers(brick)?.into_iter().map(texel), texels);
        } else {
            self.read_stored(brick, texels)?;
            scalar.to_unsigned(texels);
        }
        Ok(())
    }

    /// Fills `stored` with the voxels of `brick`, little-endian.
    pub(super) fn read_stored(&self, brick: &Brick, stored: &mut [u8]) -> Result<()> {
        self.source.read(brick, stored)
    }
}
