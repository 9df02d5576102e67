//! The receiving side of one step: which layers make up each pixel, and how far they are blended.

use std::borrow::Cow;
use std::ops::Range;

use super::CompositorSettings;
use super::holding::{Block, Content, Holding};
use super::layer::Layer;
use super::plan::Message;
use super::stack::Stack;
use crate::communicator::{PendingTransfers, Ticket};

/// Where a layer comes from.
#[derive(Clone, Copy)]
enum Source {
    /// The message with this index.
    Received(usize),
    /// The block with this index, of those that the rank held before the step.
    Own(usize),
}

/// A stretch in which no message or block starts or ends.
struct Segment {
    stack: Stack,
    /// From front to back.
    sources: Vec<Source>,
    /// How many of them have been blended.
    done: usize,
}

impl Segment {
    fn is_done(&self) -> bool {
        self.done == self.sources.len()
    }
}

/// What [`Blending::advance`] has done.
#[derive(Default)]
pub(super) struct Progress {
    /// The work, in blended pixels.
    pub blended: usize,
    /// The pixels of the block that it has finished, if any.
    pub finished: Option<Range<usize>>,
}

/// The blending of one step.
pub(super) struct Blending<'a> {
    settings: &'a CompositorSettings,
    receives: &'a [Message],
    /// The tickets of those messages.
    pub tickets: Range<Ticket>,
    /// How many of them have not come.
    pub missing: usize,
    /// Whether the output is the finished picture, in which empty pixels must be zeros.
    is_final: bool,
    segments: Vec<Segment>,
}

fn covered(segments: &[Segment], pixels: &Range<usize>) -> Range<usize> {
    let index = |pixel: usize| segments.partition_point(|s| s.stack.pixels.start < pixel);
    index(pixels.start)..index(pixels.end)
}

/// What a rank brings into a step itself.
pub(super) struct Own<'o, 'a> {
    pub position: u32,
    pub holding: &'o Holding<'a>,
}

impl<'a> Blending<'a> {
    /// Blends `receives`, which were posted as `tickets`, and the rank's `own` pixels into `output`.
    pub fn new(
        settings: &'a CompositorSettings,
        receives: &'a [Message],
        tickets: Range<Ticket>,
        own: Own<'_, 'a>,
        output: &Holding<'a>,
        is_final: bool,
    ) -> Self {
        let is_kept = |pixels: &Range<usize>| {
            let block = output.blocks.get(output.find(pixels.start));
            block.is_some_and(|block| block.pixels.contains(&pixels.start))
        };
        let received = (receives.iter().enumerate())
            .map(|(index, message)| (message.position, Source::Received(index), &message.pixels));
        let kept = (own.holding.blocks.iter().enumerate())
            .map(|(index, block)| (own.position, Source::Own(index), &block.pixels))
            .filter(|(.., pixels)| is_kept(pixels));
        let mut layers: Vec<_> = received.chain(kept).collect();
        layers.sort_by_key(|(position, ..)| *position);

        let blocks = output.blocks.iter().map(|block| &block.pixels);
        let all = layers.iter().map(|(.., pixels)| *pixels).chain(blocks);
        let mut cuts: Vec<usize> = all.flat_map(|pixels| [pixels.start, pixels.end]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let stretches = cuts.windows(2).map(|cut| cut[0]..cut[1]).filter(is_kept);
        let segment = |pixels| Segment {
            stack: Stack::new(pixels, settings.pixel),
            sources: Vec::new(),
            done: 0,
        };
        let mut segments: Vec<Segment> = stretches.map(segment).collect();
        for (_, source, pixels) in layers {
            let range = covered(&segments, pixels);
            segments[range].iter_mut().for_each(|segment| segment.sources.push(source));
        }
        Self { settings, receives, tickets, missing: receives.len(), is_final, segments }
    }

    /// The first pixel and the index of each segment within `pixels`.
    pub fn segments(&self, pixels: &Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        covered(&self.segments, pixels).map(|at| (self.segments[at].stack.pixels.start, at))
    }

    /// The pixels of the message that has this ticket.
    pub fn pixels_of(&self, ticket: Ticket) -> Range<usize> {
        self.receives[ticket - self.tickets.start].pixels.clone()
    }

    /// The layer of `source`, if it has come.
    fn layer<'l>(
        &self,
        source: Source,
        held: &'l Holding<'a>,
        transfers: &'l PendingTransfers<'a, '_>,
    ) -> Option<Cow<'l, Layer<'l>>> {
        match source {
            Source::Own(block) => held.blocks[block].layer().map(Cow::Borrowed),
            Source::Received(index) => {
                let bytes = transfers.get(self.tickets.start + index)?;
                let pixels = &self.receives[index].pixels;
                Some(Cow::Owned(Layer::received(pixels, self.settings.pixel_size(), bytes)))
            }
        }
    }

    /// Blends the next layers of the segment at `index`, as far as they have come, into `block`.
    pub fn advance(
        &mut self,
        index: usize,
        held: &Holding<'a>,
        block: &mut Block<'a>,
        transfers: &PendingTransfers<'a, '_>,
    ) -> Progress {
        let Content::Blending(room) = &mut block.content else { return Progress::default() };
        let segment = &self.segments[index];
        let pixels = segment.stack.pixels.clone();
        let left = &segment.sources[segment.done..];
        let ready: Vec<_> = left.iter().map_while(|at| self.layer(*at, held, transfers)).collect();
        // The first layer waits for the second, which spares copying it.
        if ready.is_empty() || (segment.done == 0 && ready.len() == 1 && left.len() > 1) {
            return Progress::default();
        }

        let size = self.settings.pixel_size();
        let mut layers = ready.iter().map(|layer| layer.runs(&pixels, size));
        let out = &mut room[(pixels.start - block.pixels.start) * size..][..pixels.len() * size];
        let segment = &mut self.segments[index];
        let mut blended = 0;
        if segment.done == 0 {
            let [front, back] = [(); 2].map(|()| layers.next().unwrap_or_default());
            blended += segment.stack.start(out, &front, &back);
        }
        blended += layers.map(|back| segment.stack.add(out, &back)).sum::<usize>();
        segment.done += ready.len();
        if self.is_final && segment.is_done() {
            segment.stack.clear_gaps(out);
        }

        let of_block = covered(&self.segments, &block.pixels);
        let segments = &mut self.segments[of_block];
        let is_finished = segments.iter().all(Segment::is_done);
        if is_finished {
            block.finish(segments.iter_mut().flat_map(|segment| segment.stack.spans.drain(..)));
        }
        Progress { blended, finished: is_finished.then(|| block.pixels.clone()) }
    }
}
