//! Pixels from any source as runs, so that one blend serves dense and sparse images.

use std::ops::Range;

use super::packed;
use crate::picture::Picture;

/// The most pixels in a message.
pub const MOST_CHUNK_PIXELS: usize = framecast_core::cost::CHUNK_PIXELS;

/// Neighbouring pixels of a layer. The layer is empty between its runs.
#[derive(Clone, Debug)]
pub(super) struct Run<'a> {
    pub pixels: Range<usize>,
    pub bytes: &'a [u8],
}

/// Pixels that a rank has or got.
#[derive(Clone, Debug)]
pub(super) enum Layer<'a> {
    /// Every pixel from `first` on.
    Dense { first: usize, bytes: &'a [u8] },
    /// The rank's own picture, whose runs are found as they are needed.
    Rendered(&'a Picture),
    /// Pixels in their places from `first` on, of which only `spans` hold anything.
    Blended { first: usize, bytes: &'a [u8], spans: Vec<Range<usize>> },
    /// A [`packed`] message about the pixels from `first` on.
    Packed { first: usize, bytes: &'a [u8] },
}

pub(super) fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    let start = a.start.max(b.start);
    start..a.end.min(b.end).max(start)
}

/// Appends `span`, joined to the last one if they touch.
pub(super) fn push_span(spans: &mut Vec<Range<usize>>, span: Range<usize>) {
    match spans.last_mut() {
        _ if span.is_empty() => {}
        Some(last) if last.end == span.start => last.end = span.end,
        _ => spans.push(span),
    }
}

/// Appends the stretches of pixels that are not all zeros.
fn find_spans<const SIZE: usize>(first: usize, bytes: &[u8], spans: &mut Vec<Range<usize>>) {
    let pixels: &[[u8; SIZE]] = bytes.as_chunks().0;
    for (block, start) in pixels.chunks(32).zip((first..).step_by(32)) {
        let filled = |pixel: &[u8; SIZE]| {
            let words = pixel.as_chunks().0.iter();
            words.fold(0, |bits, word| bits | u32::from_ne_bytes(*word)) != 0
        };
        // Counting has no branch, so it is vectorised, and most blocks are all one or the other.
        match block.iter().map(|pixel| u32::from(filled(pixel))).sum::<u32>() as usize {
            0 => {}
            count if count == block.len() => push_span(spans, start..start + count),
            _ => (start..)
                .zip(block)
                .filter(|(_, pixel)| filled(pixel))
                .for_each(|(at, _)| push_span(spans, at..at + 1)),
        }
    }
}

/// The stretches of `picture` within `range` that are not empty.
pub fn filled_spans(picture: &Picture, range: &Range<usize>) -> Vec<Range<usize>> {
    let width = picture.image().width() as usize;
    let size = picture.format().bytes() as usize;
    let footprint = picture.footprint();
    let [x, y] = [&footprint.x, &footprint.y].map(|side| side.start as usize..side.end as usize);
    let mut spans = Vec::new();
    for row in overlap(&y, &(range.start / width..range.end.div_ceil(width))) {
        let pixels = overlap(range, &(row * width + x.start..row * width + x.end));
        let bytes = &picture.bytes()[pixels.start * size..pixels.end * size];
        match size {
            4 => find_spans::<4>(pixels.start, bytes, &mut spans),
            8 => find_spans::<8>(pixels.start, bytes, &mut spans),
            _ => find_spans::<16>(pixels.start, bytes, &mut spans),
        }
    }
    spans
}

impl<'a> Layer<'a> {
    /// What a message about `pixels` of `size` bytes brought. A packed one is shorter than they are.
    pub fn received(pixels: &Range<usize>, size: usize, bytes: &'a [u8]) -> Self {
        let first = pixels.start;
        match bytes.len() == pixels.len() * size {
            true => Self::Dense { first, bytes },
            false => Self::Packed { first, bytes },
        }
    }

    /// The runs within `range`, in order, for pixels of `size` bytes.
    pub fn runs(&self, range: &Range<usize>, size: usize) -> Vec<Run<'a>> {
        let run = |first: usize, bytes: &'a [u8], span: &Range<usize>| {
            let pixels = overlap(span, range);
            (!pixels.is_empty()).then(|| Run {
                bytes: &bytes[(pixels.start - first) * size..][..pixels.len() * size],
                pixels,
            })
        };
        match *self {
            Self::Dense { first, bytes } => run(first, bytes, range).into_iter().collect(),
            Self::Rendered(picture) => {
                let spans = filled_spans(picture, range);
                spans.iter().filter_map(|span| run(0, picture.bytes(), span)).collect()
            }
            Self::Blended { first, bytes, ref spans } => {
                let from = spans.partition_point(|span| span.end <= range.start);
                spans[from..].iter().map_while(|span| run(first, bytes, span)).collect()
            }
            Self::Packed { first, bytes } => {
                let of_run = |(span, offset): (Range<usize>, usize)| {
                    let start = first + span.start;
                    run(start, &bytes[offset..], &(start..first + span.end))
                };
                packed::spans(bytes, size).filter_map(of_run).collect()
            }
        }
    }
}
