//! The distinct views of a profile's frames, and what geometry says of a brick's work in each.

use std::array::from_fn;

use framecast_core::local::View;
use framecast_core::nnls::dot;
use framecast_core::orbit::{Camera, Vector};
use framecast_core::partition::Brick;
use framecast_core::statistics::evenly_spaced;

use crate::profile::cameras::MOST_VIEWS;

/// A brick that the picture's edge cuts is measured with a square of so many rays a side.
const RAYS: usize = 8;
/// How fast two views' likeness falls with 1 − cos of their angle: to 1/e at 8°.
const LIKENESS_SCALE: f64 = 0.01;
/// From opposite sides, rays cross memory alike but meet other voxels first.
const OPPOSITE_LIKENESS: f64 = 0.5;
/// The same for what one brick's voxels do to its time: to 1/e at 32°.
const NEARNESS_SCALE: f64 = 0.15;

/// What a brick's time in one frame may be in proportion to, if no ray stops early.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Work {
    pub samples: f32,
    /// The pixels of the rectangle that is drawn and read back.
    pub pixels: f32,
    /// The samples of the rays around that rectangle, where a group's rays end at different times.
    pub rim: f32,
}

impl Work {
    pub const TERMS: usize = 4;

    /// Those amounts, and 1 for the time that any frame takes.
    pub fn terms(self) -> [f64; Self::TERMS] {
        [self.samples, self.pixels, self.rim, 1.0].map(f64::from)
    }

    /// Whether the brick is outside the picture, and so takes no time.
    pub fn is_none(self) -> bool {
        self.pixels == 0.0
    }

    /// The work as a number of samples, before any time is known.
    pub fn rough(self) -> f64 {
        /// What starting a frame is worth.
        const FIXED_SAMPLES: f64 = 1000.0;
        f64::from(self.samples + self.pixels) + FIXED_SAMPLES
    }
}

pub(super) struct Views {
    geometry: View,
    spacing: Vector,
    cameras: Vec<Camera>,
    /// A frame that shows each view.
    pub frames: Vec<usize>,
    /// The view of each frame that the profile lists.
    pub listed: Vec<usize>,
    /// The frames in all, of which a long film lists only some.
    pub all_frames: usize,
    /// By view and view: how much one says about the other, from 0 to 1.
    pub likeness: Vec<Vec<f64>>,
    /// The same for how they show one brick's voxels.
    pub nearness: Vec<Vec<f64>>,
}

fn are_same(a: &Camera, b: &Camera, extent: Vector) -> bool {
    const ROUNDING: f64 = 1e-9;
    (0..3).all(|axis| {
        (a.eye[axis] - b.eye[axis]).abs() <= ROUNDING * extent[axis]
            && (a.forward[axis] - b.forward[axis]).abs() <= ROUNDING
    })
}

fn likeness(a: &Camera, b: &Camera) -> f64 {
    let cosine = dot(&a.forward, &b.forward);
    let side = if cosine < 0.0 { OPPOSITE_LIKENESS } else { 1.0 };
    side * ((cosine.abs() - 1.0) / LIKENESS_SCALE).exp()
}

fn nearness(a: &Camera, b: &Camera) -> f64 {
    ((dot(&a.forward, &b.forward) - 1.0) / NEARNESS_SCALE).exp()
}

impl Views {
    /// Those of `all` frames' cameras. The orbit's second turn repeats its first.
    pub fn new(all: &[Camera], geometry: View, spacing: Vector) -> Self {
        let mut frames: Vec<usize> = Vec::new();
        let mut listed = Vec::new();
        let every_frame = Vec::from_iter(0..all.len());
        for frame in evenly_spaced(&every_frame, all.len().min(MOST_VIEWS as usize)) {
            let is_same = |other: &usize| are_same(&all[frame], &all[*other], geometry.extent);
            listed.push(frames.iter().position(is_same).unwrap_or_else(|| {
                frames.push(frame);
                frames.len() - 1
            }));
        }
        let cameras = Vec::from_iter(frames.iter().map(|frame| all[*frame]));
        let by_pair = |of: fn(&Camera, &Camera) -> f64| {
            let row = |own| cameras.iter().map(|other| of(own, other)).collect();
            cameras.iter().map(row).collect()
        };
        let [likeness, nearness] = [likeness, nearness].map(by_pair);
        let all_frames = all.len();
        Self { geometry, spacing, cameras, frames, listed, all_frames, likeness, nearness }
    }

    pub fn len(&self) -> usize {
        self.cameras.len()
    }

    /// The work of `brick` in each view.
    pub fn work(&self, brick: &Brick) -> impl Iterator<Item = Work> {
        let place = |voxel: [u32; 3]| from_fn(|axis| f64::from(voxel[axis]) * self.spacing[axis]);
        let corners = [place(brick.low), place(brick.high)];
        self.cameras.iter().map(move |camera| self.work_of_box(camera, corners))
    }

    fn work_of_box(&self, camera: &Camera, [low, high]: [Vector; 2]) -> Work {
        let View { image, step, .. } = self.geometry;
        let bounds = camera.bounds(low, high, image);
        let [width, height] = bounds.map(|[least, most]| most - least);
        if width * height <= 0.0 {
            return Work::default();
        }
        let is_cut = (0..2).any(|a| bounds[a][0] == 0.0 || bounds[a][1] == f64::from(image[a]));
        let samples = match is_cut {
            true => width * height * self.mean_ray_length(camera, bounds, [low, high]) / step,
            false => self.geometry.work(camera, low, high)[0],
        };
        let sides: Vector = from_fn(|axis| high[axis] - low[axis]);
        Work {
            samples: samples as f32,
            pixels: (width * height) as f32,
            rim: ((width + height) * dot(&sides, &sides).sqrt() / step) as f32,
        }
    }

    /// The mean length, within a box, of the rays through the pixels within `bounds`.
    fn mean_ray_length(
        &self,
        camera: &Camera,
        bounds: [[f64; 2]; 2],
        [low, high]: [Vector; 2],
    ) -> f64 {
        let image = self.geometry.image;
        let length = |ray: usize| {
            let [across, down] = from_fn(|axis| {
                let [least, most] = bounds[axis];
                let share = ([ray % RAYS, ray / RAYS][axis] as f64 + 0.5) / RAYS as f64;
                let pixel = least + share * (most - least) - f64::from(image[axis]) / 2.0;
                pixel * Camera::pixel_size(image)
            });
            let direction: Vector =
                from_fn(|a| camera.forward[a] + across * camera.right[a] - down * camera.up[a]);
            let mut enters = 0.0_f64;
            let mut leaves = f64::INFINITY;
            for axis in 0..3 {
                let [a, b] =
                    [low, high].map(|end| (end[axis] - camera.eye[axis]) / direction[axis]);
                enters = enters.max(a.min(b));
                leaves = leaves.min(a.max(b));
            }
            (leaves - enters).max(0.0) * dot(&direction, &direction).sqrt()
        };
        (0..RAYS * RAYS).map(length).sum::<f64>() / (RAYS * RAYS) as f64
    }
}
