//! The pixels that a rank holds between two steps, in blocks that become ready one by one.

use std::ops::Range;

use super::layer::{Layer, overlap, push_span};
use super::plan::{Round, chunks};

/// Pixels that go the same way: into one message, or into this rank's own next blend.
pub(super) struct Block<'a> {
    pub pixels: Range<usize>,
    /// Its turn among the blocks. Those that are sent come first, in their messages' order.
    pub turn: usize,
    /// The rank that it is sent to, unless this one keeps it.
    pub receiver: Option<u32>,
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
        mut content: impl FnMut(&Range<usize>) -> Content<'a>,
    ) -> Self {
        let sent = next.sends.iter().map(|message| (message.pixels.clone(), Some(message.rank)));
        let kept = chunks(overlap(held, &next.keeps), chunk).map(|pixels| (pixels, None));
        let mut blocks: Vec<_> = sent.chain(kept).enumerate().collect();
        blocks.sort_by_key(|(_, (pixels, _))| pixels.start);
        let block = |(turn, (pixels, receiver))| Block {
            content: content(&pixels),
            turn,
            receiver,
            pixels,
        };
        Self { blocks: blocks.into_iter().map(block).collect() }
    }

    /// The index of the block that has `pixel`.
    pub fn find(&self, pixel: usize) -> usize {
        self.blocks.partition_point(|block| block.pixels.end <= pixel)
    }
}
