//! Blending the layers of a stretch of pixels, front to back, as they come.

use std::ops::Range;

use framecast::PixelFormat;

use super::layer::{Run, push_span};
use crate::blend;

/// A stretch of the output. Each of its methods takes that stretch's bytes as `out`.
pub(super) struct Stack {
    pub pixels: Range<usize>,
    format: PixelFormat,
    /// What has been written so far. The rest of `out` holds an earlier frame's pixels.
    pub spans: Vec<Range<usize>>,
}

/// A run of the front layer: in a buffer, or, with no bytes, in the output already.
type Front<'a> = (Range<usize>, Option<&'a [u8]>);

impl Stack {
    pub fn new(pixels: Range<usize>, format: PixelFormat) -> Self {
        Self { pixels, format, spans: Vec::new() }
    }

    /// Starts with two layers, in one pass. Returns the work, in blended pixels.
    pub fn start(&mut self, out: &mut [u8], front: &[Run<'_>], back: &[Run<'_>]) -> usize {
        let front = front.iter().map(|run| (run.pixels.clone(), Some(run.bytes)));
        self.merge(out, &front.collect::<Vec<_>>(), back)
    }

    /// Adds a layer behind those so far. Returns the work, in blended pixels.
    pub fn add(&mut self, out: &mut [u8], back: &[Run<'_>]) -> usize {
        let front: Vec<Front<'_>> = self.spans.drain(..).map(|span| (span, None)).collect();
        self.merge(out, &front, back)
    }

    /// Makes all that no layer covered empty.
    pub fn clear_gaps(&self, out: &mut [u8]) {
        let size = self.format.bytes() as usize;
        let first = self.pixels.start;
        let mut from = 0;
        for span in &self.spans {
            out[from..(span.start - first) * size].fill(0);
            from = (span.end - first) * size;
        }
        out[from..].fill(0);
    }

    fn merge(&mut self, out: &mut [u8], mut front: &[Front<'_>], mut back: &[Run<'_>]) -> usize {
        const PAST: Range<usize> = usize::MAX..usize::MAX;
        let size = self.format.bytes() as usize;
        let mut at = self.pixels.start;
        let mut layers_read = 0;
        while !(front.is_empty() && back.is_empty()) {
            let (a, a_bytes) = front.first().cloned().unwrap_or((PAST, None));
            let (b, b_bytes) =
                back.first().map_or((PAST, &[][..]), |r| (r.pixels.clone(), r.bytes));
            // The next stretch in which neither layer starts or ends.
            at = at.max(a.start.min(b.start));
            let edge = |run: &Range<usize>| if run.start <= at { run.end } else { run.start };
            let end = edge(&a).min(edge(&b));
            let within = |first: usize| (at - first) * size..(end - first) * size;
            let out = &mut out[within(self.pixels.start)];
            match (a.start <= at, b.start <= at, a_bytes) {
                (true, true, _) => {
                    let in_front = a_bytes.map(|bytes| &bytes[within(a.start)]);
                    blend::over(self.format, out, in_front, &b_bytes[within(b.start)]);
                }
                (true, false, Some(bytes)) => out.copy_from_slice(&bytes[within(a.start)]),
                (true, false, None) => {}
                (false, ..) => out.copy_from_slice(&b_bytes[within(b.start)]),
            }
            if b.start <= at || a_bytes.is_some() {
                layers_read +=
                    (end - at) * (usize::from(a.start <= at) + usize::from(b.start <= at));
            }
            push_span(&mut self.spans, at..end);
            at = end;
            front = &front[usize::from(a.end == end)..];
            back = &back[usize::from(b.end == end)..];
        }
        // A copy reads one layer, and a blend two.
        layers_read / 2
    }
}
