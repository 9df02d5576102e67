//! A profile's times, and their extension to brick counts and sizes that it lacks.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::Setup;
use super::local::{Counter, View};
use super::nnls::{Normal, dot};
use crate::{Error, Image, Load, Result, Volume};

/// Any mix of samples and surface finds much the same slowest brick.
pub(super) const TYPICAL_NS: [f64; 3] = [1e-3, 3e-4, 0.0];
/// How far off, as a logarithm, an extension may be for each doubling of the bricks or the work.
const DOUBT_PER_OCTAVE: f64 = 0.15;

/// What a profile measured.
#[derive(Clone, Debug)]
pub struct Measured {
    /// What the camera saw.
    pub view: View,
    /// The volume's size. If it is not known, the times are taken to be for any that is asked about.
    pub volume: Option<Volume>,
    /// The renderer's name, without its version.
    pub renderer: String,
    /// The device's name.
    pub device: String,
    /// Whether it is a CPU.
    pub software_device: bool,
    /// The pixel, its blend and the filled share of the image.
    pub setup: Setup,
    /// By the number of bricks. None where one did not fit the device.
    pub loads: BTreeMap<u32, Option<Load>>,
    /// The slowest brick's readback by the number of bricks, where it was recorded.
    pub readback_ms: BTreeMap<u32, f64>,
    /// How many times as fast as this device a GPU is assumed to cast rays.
    pub speedup: f64,
    /// The slowest brick's milliseconds for a sample, for a unit of surface, and at any size.
    pub(crate) trend: OnceLock<Vec<f64>>,
}

impl PartialEq for Measured {
    fn eq(&self, other: &Self) -> bool {
        (self.view, self.setup, &self.loads) == (other.view, other.setup, &other.loads)
            && self.speedup == other.speedup
    }
}

/// A load, and how far off it may be.
#[derive(Clone, Debug)]
pub struct Extended {
    /// The render times.
    pub load: Load,
    /// They may be e to this power times shorter or longer. Zero if they were measured.
    pub doubt: f64,
}

fn terms(counter: &mut Counter, view: &View, bricks: u32) -> Result<[f64; 3]> {
    let [samples, surface, _] = counter.slowest(view, bricks, &TYPICAL_NS)?;
    Ok([samples, surface, 1.0])
}

impl Measured {
    fn timed(&self) -> impl DoubleEndedIterator<Item = (u32, &Load)> {
        self.loads.iter().filter_map(|(bricks, load)| Some((*bricks, load.as_ref()?)))
    }

    fn trend(&self, counter: &mut Counter) -> Result<&[f64]> {
        if let Some(known) = self.trend.get() {
            return Ok(known);
        }
        let (mut normal, mut rows) = (Normal::new(3), 0);
        for (bricks, load) in self.timed() {
            let slowest = load.slowest_ms(bricks).max(f64::MIN_POSITIVE.sqrt());
            normal.add(&terms(counter, &self.view, bricks)?.map(|term| term / slowest), 1.0, 1.0);
            rows += 1;
        }
        // One count shows no trend. Surface shrinks more slowly than samples, which is the safe side.
        Ok(self.trend.get_or_init(|| if rows > 1 { normal.solve() } else { vec![0.0, 1.0, 0.0] }))
    }

    /// The fewest bricks of the profiled volume that are not known to be too large for the device.
    pub fn fewest_bricks(&self) -> u32 {
        let unfit = self.loads.iter().filter(|(_, load)| load.is_none());
        unfit.map(|(bricks, _)| bricks + 1).max().unwrap_or(1)
    }

    /// Each side of `volume` over that of the profiled one.
    fn growth(&self, volume: Option<Volume>) -> [f64; 3] {
        let side = |volume: Volume, axis: usize| f64::from(volume.size()[axis]);
        let both = volume.zip(self.volume);
        [0, 1, 2].map(|axis| both.map_or(1.0, |(asked, had)| side(asked, axis) / side(had, axis)))
    }

    /// Fails if such bricks are known not to fit the device, or nothing was timed.
    pub fn admit(&self, bricks: u32, volume: Option<Volume>) -> Result<()> {
        let growth = self.growth(volume);
        let as_profiled = f64::from(bricks) / growth.iter().product::<f64>();
        let is_timed = growth == [1.0; 3] && matches!(self.loads.get(&bricks), Some(Some(_)));
        let fewest = self.fewest_bricks();
        if self.timed().next().is_none()
            || (!is_timed && fewest > 1 && as_profiled <= f64::from(fewest - 1))
        {
            let device = &self.device;
            let cause = format!(
                "one of {bricks} bricks does not fit the profiled device, {device}; use more nodes"
            );
            return Err(Error::invalid("nodes", cause));
        }
        Ok(())
    }

    /// The load of `bricks`, which [`Self::admit`] has passed: as measured, or else that of the
    /// nearest measured count, moved along the trend of all counts. A speed-up is applied last.
    pub fn load(
        &self,
        counter: &mut Counter,
        bricks: u32,
        image: Image,
        volume: Option<Volume>,
    ) -> Result<Extended> {
        let Extended { load, doubt } = self.extended(counter, bricks, image, volume)?;
        Ok(Extended { load: self.sped_up(counter, load, bricks, image)?, doubt })
    }

    fn extended(
        &self,
        counter: &mut Counter,
        bricks: u32,
        image: Image,
        volume: Option<Volume>,
    ) -> Result<Extended> {
        let sides = self.growth(volume);
        let extent = std::array::from_fn(|axis| self.view.extent[axis] * sides[axis]);
        let view = View { extent, image, ..self.view };
        let below = self.timed().rfind(|(count, _)| *count <= bricks);
        let above = self.timed().find(|(count, _)| *count >= bricks);
        let Some((below, above)) = below.or(above).zip(above.or(below)) else {
            return Err(Error::invalid("nodes", "the profile has no times; profile again"));
        };
        if below.0 == bricks && view == self.view {
            return Ok(Extended { load: below.1.clone(), doubt: 0.0 });
        }
        let trend = self.trend(counter)?;
        let octaves = |count: u32| (f64::from(bricks) / f64::from(count)).log2().abs();
        let nearest = if octaves(below.0) <= octaves(above.0) { below } else { above };
        // The logarithm of the measured time over the trend's, between the neighbouring counts.
        let mut offset = |(count, load): (u32, &Load)| {
            let expected = dot(trend, &terms(counter, &self.view, count)?);
            Ok::<f64, Error>((load.slowest_ms(count) / expected).ln())
        };
        let share = if below.0 == above.0 {
            0.0
        } else {
            octaves(below.0) / (octaves(below.0) + octaves(above.0))
        };
        let offset = (1.0 - share) * offset(below)? + share * offset(above)?;
        // One size cannot show whether the part that bricks do not change grows with the size.
        // The answer lies halfway between the two cases, and the doubt reaches both.
        let growth = view.work_scale() / self.view.work_scale();
        let [samples, surface, _] = terms(counter, &view, bricks)?;
        let [fixed, grown] = [1.0, growth].map(|rest| dot(trend, &[samples, surface, rest]).ln());
        let factor = (offset + f64::midpoint(fixed, grown)).exp() / nearest.1.slowest_ms(nearest.0);
        let distance = octaves(nearest.0) + growth.log2().abs() / 2.0;
        Ok(Extended {
            load: nearest.1.scaled(if factor.is_nan() { 1.0 } else { factor })?,
            doubt: DOUBT_PER_OCTAVE * distance.max(0.5) + (fixed - grown).abs().max(0.0) / 2.0,
        })
    }
}
