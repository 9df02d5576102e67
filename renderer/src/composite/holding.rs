//! The pixels that a rank holds between two steps, in blocks that become ready one by one.

use std::ops::Range;

use super::layer::{Layer, overlap, push_span};
use super::plan::{Round, chunks};

/// Pixels that go the same way: into one message, or into this rank's own next blend.
pub(super) struct Block<'a> {
    pub pixels: Range<usize>,
    /// Its turn among the blocks: the index of its message, or after all of those.
    pub urgency: usize,
    pub content: Content<'a>,
}

pub(super) enum Content<'a> {
    /// Its room, in which layers are still being blended.
    Blending(&'a mut [u8]),
    Ready(Layer<'a>),
}

impl<'a> Block<'a> {
    /// Its pixels, once they are blended.
    pub fn layer(&self) -> Option<&Layer<'a>> {
        match &self.content {
            Content::Blending(_) => None,
            Content::Ready(layer) => Some(layer),
        }
    }

    /// Ends its blending, which has written the `filled` spans.
    pub fn finish(&mut self, filled: impl Iterator<Item = Range<usize>>) {
        let Content::Blending(room) = &mut self.content else { return };
        let mut spans = Vec::new();
        filled.for_each(|span| push_span(&mut spans, span));
        let bytes = std::mem::take(room);
        self.content = Content::Ready(Layer::Blended { first: self.pixels.start, bytes, spans });
    }
}

/// Blocks in the image's order.
pub(super) struct Holding<'a> {
    pub blocks: Vec<Block<'a>>,
}

impl<'a> Holding<'a> {
    /// Cuts the `held` pixels as the `next` round takes them. `content` is asked in their order.
    pub fn new(
        held: &Range<usize>,
        next: &Round,
        chunk: usize,
        content: impl FnMut(&Range<usize>) -> Content<'a>,
    ) -> Self {
        let sent = next.sends.iter().map(|message| message.pixels.clone());
        // The gather's `keeps` also names what a rank has sent in it.
        let sends_all = sent.clone().map(|pixels| pixels.len()).sum::<usize>() == held.len();
        let kept = if sends_all { 0..0 } else { overlap(held, &next.keeps) };
        Self::of(sent.chain(chunks(kept, chunk)), content)
    }

    /// These blocks, of which the first is the most urgent.
    pub fn of(
        blocks: impl Iterator<Item = Range<usize>>,
        mut content: impl FnMut(&Range<usize>) -> Content<'a>,
    ) -> Self {
        let mut blocks: Vec<_> = blocks.enumerate().collect();
        blocks.sort_by_key(|(_, pixels)| pixels.start);
        let block = |(urgency, pixels)| Block { content: content(&pixels), urgency, pixels };
        Self { blocks: blocks.into_iter().map(block).collect() }
    }

    /// The index of the block that has `pixel`.
    pub fn find(&self, pixel: usize) -> usize {
        self.blocks.partition_point(|block| block.pixels.end <= pixel)
    }
}
