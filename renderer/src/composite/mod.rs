//! The executor of compositing schedules. It knows no scheme.

mod blending;
mod choice;
mod holding;
mod layer;
mod packed;
mod pipeline;
pub(crate) mod plan;
mod sending;
mod stack;

use std::ops::Range;
use std::time::Duration;

use framecast::{PixelFormat, Scheme};

pub use choice::{SchemeChoice, Trial, fastest_scheme};
pub use layer::{MOST_CHUNK_PIXELS, filled_spans};

use crate::communicator::Communicator;
use crate::picture::Picture;
use crate::timeline::{Phase, Timeline};
use pipeline::{Buffers, Pipeline};
use plan::{Message, Plan};

/// Handling a smaller message takes about as long as its time on a fast link.
const LEAST_PIECE_BYTES: usize = 16 << 10;

/// How to composite. All ranks must agree on it.
#[derive(Clone, Copy, Debug)]
pub struct CompositorSettings {
    /// The scheme.
    pub scheme: Scheme,
    /// The pictures' format.
    pub pixel: PixelFormat,
    /// Whether empty pixels are left out of messages and blends.
    pub sparse: bool,
    /// Whether the image ends on rank 0.
    pub gather: bool,
    /// The pixels of one message: 1 to [`MOST_CHUNK_PIXELS`], far below MPI's 32-bit counts.
    pub chunk_pixels: usize,
    /// A transfer is cut below a chunk, so as to be passed on sooner, only into so many pixels or more.
    pub least_piece_pixels: usize,
    /// On a scaled testbed, the time that blending one pixel is made to take.
    pub stretched_blend_ns: Option<f64>,
    /// On a scaled testbed, the time by which every message is held back.
    pub added_latency: Duration,
}

impl CompositorSettings {
    /// Real compositing.
    pub fn new(scheme: Scheme, pixel: PixelFormat, sparse: bool, gather: bool) -> Self {
        Self {
            scheme,
            pixel,
            sparse,
            gather,
            chunk_pixels: MOST_CHUNK_PIXELS,
            least_piece_pixels: LEAST_PIECE_BYTES / pixel.bytes() as usize,
            stretched_blend_ns: None,
            added_latency: Duration::ZERO,
        }
    }

    fn pixel_size(&self) -> usize {
        self.pixel.bytes() as usize
    }

    /// What the time after a rank's last step is booked as.
    fn last_phase(&self) -> Phase {
        if self.gather { Phase::Gather } else { Phase::Exchange }
    }

    /// The most bytes that `message` can have.
    fn capacity(&self, message: &Message) -> usize {
        message.pixels.len() * self.pixel_size()
    }
}

/// The part of the finished image that a rank ends with.
#[derive(Clone, Debug)]
pub struct Finished<'a> {
    /// Its place in the image, in row order. After a gather, rank 0 has it all.
    pub pixels: Range<usize>,
    /// Its pixels.
    pub bytes: &'a [u8],
}

/// Takes the next `length` bytes off `buffer`.
fn carve<'b>(buffer: &mut &'b mut [u8], length: usize) -> &'b mut [u8] {
    let (taken, rest) = std::mem::take(buffer).split_at_mut(length);
    *buffer = rest;
    taken
}

/// At least `length` bytes of `buffer`, with any content. Pages cost memory only once written.
fn reuse(buffer: &mut Vec<u8>, length: usize) -> &mut [u8] {
    if buffer.len() < length {
        *buffer = Vec::new();
        // A rank's share changes with its position, and a larger one must not fault all pages anew.
        *buffer = vec![0; length + length / 2];
    }
    &mut buffer[..length]
}

/// One rank's compositor, with the buffers that it keeps from frame to frame.
#[derive(Debug)]
pub struct Compositor {
    settings: CompositorSettings,
    inbox: Vec<u8>,
    outbox: Vec<u8>,
    /// The output of every step but the last.
    work: Vec<u8>,
    finished: Vec<u8>,
}

impl Compositor {
    /// A compositor whose first frame allocates its buffers.
    pub fn new(settings: CompositorSettings) -> Self {
        let [inbox, outbox, work, finished] = Default::default();
        Self { settings, inbox, outbox, work, finished }
    }

    /// Blends every rank's `picture`. `order` lists the ranks from front to back.
    pub fn composite<'c>(
        &'c mut self,
        communicator: &Communicator,
        order: &[u32],
        picture: &'c Picture,
        timeline: &mut Timeline,
    ) -> Finished<'c> {
        let pixels = picture.image().pixels() as usize;
        if communicator.size() == 1 {
            let pixels = 0..pixels;
            let bytes = picture.bytes();
            return Finished { pixels, bytes };
        }
        let settings = &self.settings;
        let size = settings.pixel_size();
        let plan = Plan::new(settings, order, communicator.rank(), pixels);
        let room =
            |messages: &[Message]| messages.iter().map(|m| settings.capacity(m)).sum::<usize>();
        let steps = plan.rounds.iter();
        let inbox = steps.clone().map(|r| room(&r.receives)).sum();
        // Parts are gathered in their places, and dense messages leave from theirs.
        let outbox = steps.clone().chain([&plan.gather]).map(|r| room(&r.sends)).sum();
        let work = steps.rev().skip(1).map(|r| r.keeps.len() * size).sum();
        let finished = reuse(&mut self.finished, plan.ends_with().len() * size);
        let buffers = Buffers {
            inbox: reuse(&mut self.inbox, inbox),
            outbox: reuse(&mut self.outbox, if settings.sparse { outbox } else { 0 }),
            work: reuse(&mut self.work, work),
            finished: &mut *finished,
        };
        communicator.with_delayed_transfers(settings.added_latency, |transfers| {
            Pipeline::new(settings, &plan, picture, buffers, transfers, timeline)
                .run(transfers, timeline);
        });
        Finished { pixels: plan.ends_with(), bytes: finished }
    }
}
