//! The range of values in each cell of a texture.

use std::ops::Range;

use bytemuck::Pod;
use framecast_core::partition::Brick;

use crate::volume::Texel;

/// Smaller cells would cost more to look up than their samples do.
const SHORTEST_SIDE: u32 = 4;
/// So many are tested against a new transfer function within some tens of milliseconds.
const MOST_CELLS: u64 = 1 << 21;
/// A brick's textures share those cells, but each gets at least a share of one in so many.
const MOST_SHARES: u64 = 16;

/// The least and the greatest value that a shader can sample in each cell.
pub struct Ranges {
    /// The voxels along a cell's side.
    pub(super) side: u32,
    /// Cells along each axis.
    pub counts: [u32; 3],
    /// By cell, x fastest.
    pub(super) values: Vec<[f32; 2]>,
}

fn cell_counts(size: [u32; 3], side: u32) -> [u32; 3] {
    size.map(|voxels| (voxels - 1).div_ceil(side).max(1))
}

/// These two, unlike `f32::min` and `f32::max`, become vector instructions for every type.
fn lesser<T: PartialOrd>(a: T, b: T) -> T {
    if b < a { b } else { a }
}

fn greater<T: PartialOrd>(a: T, b: T) -> T {
    if b > a { b } else { a }
}

impl Ranges {
    /// Those of a texture of this size, in a brick of so many `textures`, before any voxel is added.
    pub fn new(size: [u32; 3], textures: u64) -> Self {
        let most_cells = MOST_CELLS / textures.min(MOST_SHARES);
        let mut side = SHORTEST_SIDE;
        while Brick::whole(cell_counts(size, side)).voxels() > most_cells {
            side += 1;
        }
        let counts = cell_counts(size, side);
        let cells = Brick::whole(counts).voxels() as usize;
        Self { side, counts, values: vec![[f32::INFINITY, f32::NEG_INFINITY]; cells] }
    }

    /// Takes in the `texels` of a `slab` of the texture.
    pub fn add(&mut self, slab: &Brick, texel: Texel, texels: &[u8]) {
        let full_scale = texel.full_scale() as f32;
        match texel {
            Texel::U8 => self.add_typed::<u8>(slab, texels, full_scale),
            Texel::U16 => self.add_typed::<u16>(slab, texels, full_scale),
            Texel::F32 => self.add_typed::<f32>(slab, texels, full_scale),
        }
    }

    /// Each cell along `axis` that reads some of `slab`, with those voxels, counted within the slab.
    fn cells(
        &self,
        slab: &Brick,
        axis: usize,
    ) -> impl Iterator<Item = (usize, Range<usize>)> + use<> {
        let side = self.side;
        let low = slab.low[axis];
        let high = slab.high[axis];
        let cells = low.saturating_sub(1) / side..high.div_ceil(side).min(self.counts[axis]);
        cells.map(move |cell| {
            let first = (cell * side).max(low) - low;
            let end = ((cell + 1) * side + 1).min(high) - low;
            (cell as usize, first as usize..end as usize)
        })
    }

    fn add_typed<T: Pod + PartialOrd + Into<f32>>(
        &mut self,
        slab: &Brick,
        bytes: &[u8],
        full_scale: f32,
    ) {
        let texels: &[T] = bytemuck::cast_slice(bytes);
        let [width, height, _] = slab.size().map(|side| side as usize);
        let [across, down, _] = self.counts.map(|count| count as usize);
        let row = |y: usize, z: usize| &texels[(z * height + y) * width..][..width];
        let mut least = row(0, 0).to_vec();
        let mut most = least.clone();
        for (cell_z, slices) in self.cells(slab, 2) {
            for (cell_y, rows) in self.cells(slab, 1) {
                // Whole rows are folded first, which is vectorised and leaves little for each cell.
                least.copy_from_slice(row(rows.start, slices.start));
                most.copy_from_slice(&least);
                for (y, z) in slices.clone().flat_map(|z| rows.clone().map(move |y| (y, z))) {
                    for ((least, most), texel) in least.iter_mut().zip(&mut most).zip(row(y, z)) {
                        *least = lesser(*least, *texel);
                        *most = greater(*most, *texel);
                    }
                }
                for (cell_x, columns) in self.cells(slab, 0) {
                    let start = columns.start;
                    let low = least[columns.clone()].iter().copied().fold(least[start], lesser);
                    let high = most[columns].iter().copied().fold(most[start], greater);
                    let range = &mut self.values[(cell_z * down + cell_y) * across + cell_x];
                    range[0] = lesser(range[0], low.into() / full_scale);
                    range[1] = greater(range[1], high.into() / full_scale);
                }
            }
        }
    }
}
