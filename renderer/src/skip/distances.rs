//! Which cells a transfer function shows, and how far each is from one of the other kind.

use framecast_core::partition::Brick;

use super::Ranges;

/// The greatest distance that is told.
const FAR: u8 = i8::MAX as u8;

/// A texture's cells under one transfer function.
pub struct Occupancy {
    /// The voxels along a cell's side.
    pub side: u32,
    /// Cells along each axis.
    pub counts: [u32; 3],
    /// By cell, x fastest: the chessboard distance to the nearest cell of the other kind, which is
    /// negative if the cell is empty.
    pub distances: Vec<i8>,
    /// A box of the texture's voxels that holds every cell that is not empty. It may reach past them.
    pub visible: Brick,
}

/// Lowers each distance to what those before it allow. The grid has a margin of one cell all around.
fn sweep(distances: &mut [u8], [across, down, deep]: [usize; 3]) {
    let slice = across * down;
    for start in (1..deep - 1).flat_map(|z| (1..down - 1).map(move |y| z * slice + y * across)) {
        let (before, row) = distances.split_at_mut(start);
        let row = &mut row[1..across - 1];
        for back in [slice + across, slice, slice - across, across] {
            for shift in 0..3 {
                for (own, neighbour) in row.iter_mut().zip(&before[start - back + shift..]) {
                    *own = (*own).min(neighbour + 1);
                }
            }
        }
        let mut left = FAR;
        for own in row {
            left = (*own).min(left + 1);
            *own = left;
        }
    }
}

/// Each cell's chessboard distance to the nearest of the `targets`, by a sweep in each direction.
fn distances_to(targets: impl Iterator<Item = bool>, counts: [u32; 3]) -> impl Iterator<Item = u8> {
    let padded @ [across, down, deep] = counts.map(|count| count as usize + 2);
    let rows = (1..deep - 1).flat_map(move |z| (1..down - 1).map(move |y| (z * down + y) * across));
    let places = rows.flat_map(move |start| start + 1..start + across - 1);
    let mut distances = vec![FAR; across * down * deep];
    for (place, is_target) in places.clone().zip(targets) {
        distances[place] = if is_target { 0 } else { FAR };
    }
    for _ in 0..2 {
        sweep(&mut distances, padded);
        distances.reverse();
    }
    places.map(move |place| distances[place])
}

/// The voxels of the cells that are `shown`.
fn box_around(shown: &[bool], counts: [u32; 3], side: u32) -> Brick {
    let mut low = [u32::MAX; 3];
    let mut high = [0; 3];
    for (index, row) in (0..).zip(shown.chunks(counts[0] as usize)) {
        let Some(first) = row.iter().position(|is_shown| *is_shown) else { continue };
        let last = row.iter().rposition(|is_shown| *is_shown).unwrap_or(first);
        for x in [first, last] {
            for (axis, cell) in
                [x as u32, index % counts[1], index / counts[1]].into_iter().enumerate()
            {
                low[axis] = low[axis].min(cell * side);
                high[axis] = high[axis].max((cell + 1) * side + 1);
            }
        }
    }
    Brick { low: [0, 1, 2].map(|axis| low[axis].min(high[axis])), high }
}

impl Occupancy {
    /// `shows` tells whether any value in a range has a colour or an opacity.
    pub fn new(ranges: &Ranges, shows: impl Fn([f32; 2]) -> bool) -> Self {
        let Ranges { side, counts, .. } = *ranges;
        let shown: Vec<bool> = ranges.values.iter().map(|range| shows(*range)).collect();
        let to_shown = distances_to(shown.iter().copied(), counts);
        let to_empty = distances_to(shown.iter().map(|is_shown| !is_shown), counts);
        // One of the two is 0.
        let distances = to_empty.zip(to_shown).map(|(out, into)| out as i8 - into as i8).collect();
        Self { side, counts, distances, visible: box_around(&shown, counts, side) }
    }

    /// One cell that is not empty, and larger than any texture.
    pub fn full() -> Self {
        const SIDE: u32 = 1 << 20;
        let visible = Brick::whole([SIDE; 3]);
        Self { side: SIDE, counts: [1; 3], distances: vec![i8::MAX], visible }
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;
    use crate::volume::Texel;

    fn places(size: [u32; 3]) -> Vec<[u32; 3]> {
        let [x, y, z] = size;
        (0..x * y * z).map(|index| [index % x, index / x % y, index / x / y]).collect()
    }

    #[test]
    fn distances_are_those_that_a_search_of_all_cells_finds() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..60 {
            let size = [(); 3].map(|()| random.random_range(1..30));
            let bright: Vec<[u32; 3]> = (0..random.random_range(0..40))
                .map(|_| size.map(|side| random.random_range(0..side)))
                .collect();
            let mut ranges = Ranges::new(size, 1);
            let axis = random.random_range(0..3);
            let slabs = Brick::whole(size).cut(axis, random.random_range(0..=size[axis]));
            for slab in slabs.iter().filter(|slab| slab.voxels() > 0) {
                let texel = |at: [u32; 3]| bright.contains(&[0, 1, 2].map(|a| slab.low[a] + at[a]));
                let texels: Vec<u8> =
                    places(slab.size()).into_iter().map(|at| texel(at).into()).collect();
                ranges.add(slab, Texel::U8, &texels);
            }
            let found = Occupancy::new(&ranges, |[_, most]| most > 0.0);

            let cells = places(found.counts);
            let reads = |cell: &[u32; 3], voxel: &[u32; 3]| {
                (0..3).all(|a| (4 * cell[a]..=4 * cell[a] + 4).contains(&voxel[a]))
            };
            let shown: Vec<bool> =
                cells.iter().map(|cell| bright.iter().any(|voxel| reads(cell, voxel))).collect();
            for (index, cell) in cells.iter().enumerate() {
                let others = cells.iter().zip(&shown).filter(|(_, kind)| **kind != shown[index]);
                let apart =
                    others.filter_map(|(at, _)| (0..3).map(|a| at[a].abs_diff(cell[a])).max());
                let nearest = apart.min().unwrap_or(127) as i8;
                assert_eq!(found.distances[index], if shown[index] { nearest } else { -nearest });
            }
            let Brick { low, high } = found.visible;
            assert!(bright.iter().all(|at| (0..3).all(|a| (low[a]..high[a]).contains(&at[a]))));
        }
    }
}
