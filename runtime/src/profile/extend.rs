//! A profile's times at brick counts and sizes that it lacks.

use framecast_core::local::View;
use framecast_core::nnls::NormalEquations;
use framecast_core::render_times::RenderTimes;

use super::{Profile, TYPICAL_NS, path};
use crate::error::{Error, Result};
use crate::evidence;
use crate::image::Image;
use crate::settings::LoadSource;
use crate::volume::Volume;

/// Drawing is taken to be at least this share of a brick's time, since a trend needs some.
const LEAST_DRAWING: f64 = 0.01;

/// The slowest brick's samples and surface, and 1 for the part of its time that is fixed.
fn terms(view: &View, bricks: u32) -> Result<[f64; 3]> {
    let [samples, surface, _] = view.slowest_work(bricks, &TYPICAL_NS)?;
    Ok([samples, surface, 1.0])
}

/// A measured count, and how far it is from one that is asked about.
struct Neighbour<'p> {
    count: u32,
    times: &'p RenderTimes,
    doublings: f64,
}

impl Profile {
    /// The render times of so many `bricks`: as measured, or else extended. A speed-up comes last.
    pub(crate) fn times(
        &self,
        bricks: u32,
        image: Image,
        volume: Option<Volume>,
    ) -> Result<(RenderTimes, LoadSource)> {
        let (times, source) = match self.load(bricks).filter(|_| self.has_size(image, volume)) {
            Some(load) => (load.0.clone(), LoadSource::Profiled),
            None => (self.extended(bricks, image, volume)?, LoadSource::Extended),
        };
        Ok(match self.speedup {
            Some(speedup) => (self.sped_up(times, speedup, bricks, image)?, LoadSource::Assumed),
            None => (times, source),
        })
    }

    /// Whether it has times for this very count and size.
    pub(crate) fn has_times(&self, bricks: u32, image: Image, volume: Option<Volume>) -> bool {
        self.load(bricks).is_some() && self.has_size(image, volume)
    }

    fn has_size(&self, image: Image, volume: Option<Volume>) -> bool {
        image == self.image() && self.growth(volume) == [1.0; 3] && self.voxel_growth(volume) == 1.0
    }

    /// The part of the slowest of so many `bricks`' `times` that a smaller brick can shorten.
    fn drawing_ms(&self, times: &RenderTimes, bricks: u32) -> f64 {
        let slowest_ms = times.wait_ms(bricks);
        let window_ms = self.whole_window_ms(bricks, self.image()).unwrap_or(0.0);
        (slowest_ms - window_ms).max(LEAST_DRAWING * slowest_ms)
    }

    /// The milliseconds for each of the [`terms`] that fit all measured counts best.
    fn trend(&self) -> Result<&[f64]> {
        if let Some(known) = self.trend.get() {
            return Ok(known);
        }
        let loads = &self.measured.loads;
        let mut equations = NormalEquations::new(3);
        for (bricks, load) in loads {
            let slowest_ms = self.drawing_ms(&load.0, *bricks).max(f64::MIN_POSITIVE.sqrt());
            let terms = terms(&self.measured.view, *bricks)?;
            equations.add(&terms.map(|term| term / slowest_ms), 1.0, 1.0);
        }
        // One count shows no trend. Surface shrinks more slowly than samples, which is the safe side.
        let solve = || if loads.len() > 1 { equations.solve() } else { vec![0.0, 1.0, 0.0] };
        Ok(self.trend.get_or_init(solve))
    }

    /// The trend's milliseconds in each of the [`terms`], for so many `bricks` at the profiled size.
    pub(super) fn trend_ms(&self, bricks: u32) -> Result<[f64; 3]> {
        let (trend, terms) = (self.trend()?, terms(&self.measured.view, bricks)?);
        Ok(std::array::from_fn(|term| trend[term] * terms[term]))
    }

    /// The measured counts on each side of `bricks`, or twice the last one, with the nearer first.
    fn neighbours(&self, bricks: u32) -> Result<[Neighbour<'_>; 2]> {
        let below = self.measured.loads.range(..=bricks).next_back();
        let above = self.measured.loads.range(bricks..).next();
        let Some((below, above)) = below.or(above).zip(above.or(below)) else {
            return Err(Error::invalid("nodes", "the profile has no times; profile again"));
        };
        let [below, above] = [below, above].map(|(count, load)| Neighbour {
            count: *count,
            times: &load.0,
            doublings: (f64::from(bricks) / f64::from(*count)).log2().abs(),
        });
        Ok(if below.doublings <= above.doublings { [below, above] } else { [above, below] })
    }

    /// The slowest of so many `bricks` at the profiled size: the trend, moved onto the neighbouring counts.
    pub(super) fn slowest_ms(&self, bricks: u32) -> Result<f64> {
        let expected_ms = |count: u32| match self.follows_path() {
            true => Ok(path::trend(count)),
            false => self.trend_ms(count).map(|parts| parts.iter().sum::<f64>()),
        };
        let log_offset = |own: &Neighbour<'_>| {
            Ok::<f64, Error>((self.drawing_ms(own.times, own.count) / expected_ms(own.count)?).ln())
        };
        let [near, far] = self.neighbours(bricks)?;
        let share = if near.count == far.count {
            0.0
        } else {
            near.doublings / (near.doublings + far.doublings)
        };
        let log_offset = (1.0 - share) * log_offset(&near)? + share * log_offset(&far)?;
        let window_ms = self.whole_window_ms(bricks, self.image()).unwrap_or(0.0);
        Ok(expected_ms(bricks)? * log_offset.exp() + window_ms)
    }

    /// The times of the nearest measured count, scaled to the slowest brick of this count and size.
    fn extended(&self, bricks: u32, image: Image, volume: Option<Volume>) -> Result<RenderTimes> {
        let mut slowest_ms = self.slowest_ms(bricks)?;
        let mut spread = 0.0;
        if !self.has_size(image, volume) {
            let resizing = self.resizing(bricks, image, volume)?;
            let floor_ms = self.floor_ms(bricks, image, volume, slowest_ms)?;
            slowest_ms = (slowest_ms * resizing.factor).max(floor_ms);
            spread = resizing.spread;
        }
        let [nearest, other] = self.neighbours(bricks)?;
        let factor = slowest_ms / nearest.times.wait_ms(nearest.count);
        let stretch = self.stretch(bricks, image, volume);
        if self.follows_path() {
            spread += self.path_spread(bricks, image);
        }
        let measured = nearest.times.log_uncertainty.max(other.times.log_uncertainty);
        let skips = self.skips_empty_space();
        Ok(RenderTimes {
            log_uncertainty: measured + evidence::of_extended_profile(stretch, spread, skips),
            ..nearest.times.scaled(if factor.is_nan() { 1.0 } else { factor })?
        })
    }
}
