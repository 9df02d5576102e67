//! What calibration fits.

use std::ops::{Index, IndexMut};

use crate::Scheme;

/// One constant of the local-time model or of the compositing cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant {
    /// Nanoseconds for a sample of a ray that crosses its whole brick.
    Sample,
    /// Nanoseconds for a pixel of the footprint and a voxel of the volume's side: a ray that stops
    /// early goes as deep in any brick, and takes more samples on a finer grid.
    Surface,
    /// Nanoseconds for a pixel of the footprint, on any grid.
    Footprint,
    /// The factor on the stated time to blend a pixel.
    Blend,
    /// Nanoseconds for a received pixel, which the link does not hide as it does the blend.
    Overhead,
    /// The factor on the time that the stated link takes.
    Link,
    /// Nanoseconds for a pixel of each further GPU's image.
    Merge,
    /// Nanoseconds for each pixel of the whole image, on every rank: clearing or encoding it.
    Pass,
    /// The same for each other rank on the node, with which it shares the memory.
    Crowding,
    /// Nanoseconds for a pixel that is received in a step with several senders.
    Contention,
    /// Microseconds for each step.
    Step,
    /// Microseconds for each sender that a rank hears from.
    Message,
    /// Microseconds for each other rank, as for sorting all bricks by depth in each frame.
    Rank,
    /// As `Pass`, for this scheme only: in most renderers each is code of its own.
    Naive,
    /// See `Naive`.
    DirectSend,
    /// See `Naive`.
    BinarySwap,
    /// See `Naive`.
    TwoThreeSwap,
    /// See `Naive`.
    RadixK,
}

impl Constant {
    /// Every constant.
    pub const ALL: [Self; 18] = [
        Self::Sample,
        Self::Surface,
        Self::Footprint,
        Self::Blend,
        Self::Overhead,
        Self::Link,
        Self::Merge,
        Self::Pass,
        Self::Crowding,
        Self::Contention,
        Self::Step,
        Self::Message,
        Self::Rank,
        Self::Naive,
        Self::DirectSend,
        Self::BinarySwap,
        Self::TwoThreeSwap,
        Self::RadixK,
    ];
    /// Those of the local-time model.
    pub const LOCAL: [Self; 3] = [Self::Sample, Self::Surface, Self::Footprint];

    /// The one that only `scheme` pays.
    pub fn of(scheme: Scheme) -> Self {
        match scheme {
            Scheme::Naive => Self::Naive,
            Scheme::DirectSend => Self::DirectSend,
            Scheme::BinarySwap => Self::BinarySwap,
            Scheme::TwoThreeSwap => Self::TwoThreeSwap,
            Scheme::RadixK => Self::RadixK,
        }
    }

    /// Its key in a cluster file.
    pub fn key(self) -> &'static str {
        match self {
            Self::Sample => "sample_ns",
            Self::Surface => "surface_ns",
            Self::Footprint => "footprint_ns",
            Self::Blend => "blend_factor",
            Self::Overhead => "overhead_ns",
            Self::Link => "link_factor",
            Self::Merge => "merge_ns",
            Self::Pass => "pass_ns",
            Self::Crowding => "crowding_ns",
            Self::Contention => "contention_ns",
            Self::Step => "step_us",
            Self::Message => "message_us",
            Self::Rank => "rank_us",
            Self::Naive => "naive_ns",
            Self::DirectSend => "direct_send_ns",
            Self::BinarySwap => "binary_swap_ns",
            Self::TwoThreeSwap => "two_three_swap_ns",
            Self::RadixK => "radix_k_ns",
        }
    }

    /// Its unit, in words.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Sample => "ns a ray sample",
            Self::Surface => "ns a footprint pixel and voxel of the volume's side",
            Self::Footprint => "ns a footprint pixel",
            Self::Blend => "times blend_ns",
            Self::Overhead => "ns a received pixel, beyond its blend",
            Self::Link => "times the stated link's transfer time",
            Self::Merge => "ns a pixel and further GPU, beyond a nominal blend",
            Self::Pass => "ns a pixel of the whole image",
            Self::Crowding => "ns a pixel and other rank on the node",
            Self::Contention => "ns a pixel received from several ranks at once",
            Self::Step => "us a step",
            Self::Message => "us a message",
            Self::Rank => "us a rank of the job",
            Self::Naive
            | Self::DirectSend
            | Self::BinarySwap
            | Self::TwoThreeSwap
            | Self::RadixK => "ns a pixel of the whole image, with that scheme only",
        }
    }
}

/// A value for each [`Constant`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constants([f64; Constant::ALL.len()]);

impl Constants {
    /// Our compositor on a link that delivers its rate, and no local-time model.
    pub const NOMINAL: Self = {
        let mut values = [0.0; Constant::ALL.len()];
        values[Constant::Blend as usize] = 1.0;
        values[Constant::Link as usize] = 1.0;
        Self(values)
    };

    /// Those of the local-time model, in the order of [`Constant::LOCAL`].
    pub fn local(&self) -> [f64; 3] {
        Constant::LOCAL.map(|constant| self[constant])
    }
}

impl Index<Constant> for Constants {
    type Output = f64;

    fn index(&self, constant: Constant) -> &f64 {
        &self.0[constant as usize]
    }
}

impl IndexMut<Constant> for Constants {
    fn index_mut(&mut self, constant: Constant) -> &mut f64 {
        &mut self.0[constant as usize]
    }
}
