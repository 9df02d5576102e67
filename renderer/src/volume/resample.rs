//! A volume at another resolution, by trilinear interpolation.

use anyhow::Result;
use framecast::internal::partition::Brick;

use super::Texel;

/// The stored voxels on either side of the middle of voxel `index`, and the second's weight.
fn neighbours(index: u32, size: u32, stored: u32) -> (u32, u32, f32) {
    let place = (f64::from(index) + 0.5) * f64::from(stored) / f64::from(size) - 0.5;
    let place = place.clamp(0.0, f64::from(stored - 1));
    (place as u32, place.ceil() as u32, place.fract() as f32)
}

/// The stored voxels that `brick` of the rescaled volume depends on.
pub(super) fn source(brick: &Brick, size: [u32; 3], stored: [u32; 3]) -> Brick {
    Brick {
        low: std::array::from_fn(|a| neighbours(brick.low[a], size[a], stored[a]).0),
        high: std::array::from_fn(|a| neighbours(brick.high[a] - 1, size[a], stored[a]).1 + 1),
    }
}

fn mix(a: f32, b: f32, weight: f32) -> f32 {
    a + (b - a) * weight
}

/// Fills `texels` with `brick` of the rescaled volume, from the stored slices that `fetch` reads.
pub(super) fn read(
    brick: &Brick,
    size: [u32; 3],
    stored: [u32; 3],
    texel: Texel,
    fetch: impl Fn(&Brick, &mut [u8]) -> Result<()>,
    texels: &mut [u8],
) -> Result<()> {
    let region = source(brick, size, stored);
    let [columns, rows, slices] = [0, 1, 2].map(|axis| {
        let pair = |index: u32| {
            let (below, above, weight) = neighbours(index, size[axis], stored[axis]);
            let local = |at: u32| (at - region.low[axis]) as usize;
            (local(below), local(above), weight)
        };
        (brick.low[axis]..brick.high[axis]).map(pair).collect::<Vec<_>>()
    });
    let slice = |z: usize| {
        let mut slice = region;
        slice.low[2] += z as u32;
        slice.high[2] = slice.low[2] + 1;
        let mut bytes = vec![0; slice.voxels() as usize * texel.bytes()];
        fetch(&slice, &mut bytes).map(|()| texel.values(&bytes))
    };
    let width = region.size()[0] as usize;
    let mut out_rows = texels.chunks_mut(columns.len() * texel.bytes());
    for (z0, z1, wz) in slices {
        let pairs = slice(z0)?.into_iter().zip(slice(z1)?);
        let plane: Vec<f32> = pairs.map(|(a, b)| mix(a, b, wz)).collect();
        for (&(y0, y1, wy), out) in rows.iter().zip(&mut out_rows) {
            let at = |x: usize| mix(plane[y0 * width + x], plane[y1 * width + x], wy);
            texel.store(columns.iter().map(|&(x0, x1, wx)| mix(at(x0), at(x1), wx)), out);
        }
    }
    Ok(())
}
