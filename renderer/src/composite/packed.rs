//! Sparse messages: runs of filled pixels, each after a header.
//!
//! A message that this would not make shorter goes as plain pixels. So its length tells which it
//! is, and any message fits the place of its pixels.

use std::ops::Range;

use super::layer::Run;

/// A run's start in the message and its length less one, in pixels, as two 16-bit numbers.
const HEADER: usize = 4;

/// Writes `runs` as a message about `pixels` of `size` bytes, and returns its length.
pub(super) fn pack(runs: &[Run<'_>], pixels: &Range<usize>, size: usize, out: &mut [u8]) -> usize {
    let plain_length = pixels.len() * size;
    if runs.iter().map(|run| HEADER + run.bytes.len()).sum::<usize>() >= plain_length {
        out[..plain_length].fill(0);
        for run in runs {
            let place = (run.pixels.start - pixels.start) * size;
            out[place..][..run.bytes.len()].copy_from_slice(run.bytes);
        }
        return plain_length;
    }
    let mut length = 0;
    for run in runs {
        let header = [run.pixels.start - pixels.start, run.pixels.len() - 1].map(|n| n as u16);
        for bytes in [bytemuck::bytes_of(&header), run.bytes] {
            out[length..][..bytes.len()].copy_from_slice(bytes);
            length += bytes.len();
        }
    }
    length
}

/// Each run's pixels, counted from the `message`'s first, and where in it their bytes start.
pub(super) fn spans(message: &[u8], size: usize) -> impl Iterator<Item = (Range<usize>, usize)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let header: [u8; HEADER] = *message[offset..].first_chunk()?;
        let [start, last] = bytemuck::cast::<_, [u16; 2]>(header).map(usize::from);
        let bytes_start = offset + HEADER;
        offset = bytes_start + (last + 1) * size;
        Some((start..start + last + 1, bytes_start))
    })
}

/// Turns the message in the first `length` bytes of `place` into the plain pixels that fill it.
pub(super) fn unpack(place: &mut [u8], length: usize, size: usize) {
    if length == place.len() {
        return;
    }
    // The gap before a run is at least as long as its header. So, from the last run to the first,
    // none is moved onto one that is still to be moved.
    let runs: Vec<_> = spans(&place[..length], size).collect();
    let mut end = place.len();
    for (span, offset) in runs.into_iter().rev() {
        place.copy_within(offset..offset + span.len() * size, span.start * size);
        place[span.end * size..end].fill(0);
        end = span.start * size;
    }
    place[..end].fill(0);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::composite::layer::push_span;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_message_unpacks_in_its_own_place_to_the_pixels_that_were_packed(
            is_filled in prop::collection::vec(prop::bool::weighted(0.7), 1..24),
            size in prop::sample::select(vec![4, 8, 16]),
        ) {
            let mut plain = Vec::new();
            let mut filled = Vec::new();
            for (pixel, is_filled) in is_filled.iter().enumerate() {
                plain.extend((0..size).map(|at| u8::from(*is_filled) * (1 + 10 * pixel + at) as u8));
                push_span(&mut filled, pixel..pixel + usize::from(*is_filled));
            }
            let run = |span: Range<usize>| Run {
                bytes: &plain[span.start * size..span.end * size],
                pixels: 100 + span.start..100 + span.end,
            };
            let runs: Vec<_> = filled.into_iter().map(run).collect();
            let mut place = vec![0xFF; plain.len()];
            let length = pack(&runs, &(100..100 + is_filled.len()), size, &mut place);
            unpack(&mut place, length, size);
            prop_assert_eq!(place, plain);
        }
    }
}
