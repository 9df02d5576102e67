//! Pixels on any CPU. The kernels work on fixed blocks, which the compiler vectorises.

use std::array::from_fn;

use bytemuck::cast;
use framecast::PixelFormat;
use half::{f16, slice::HalfFloatSliceExt};

use super::{Block, by_blocks};

/// As [`super::over`].
pub fn over(format: PixelFormat, out: &mut [u8], front: Option<&[u8]>, back: &[u8]) {
    match format {
        PixelFormat::Rgba8 => by_blocks(out, front, back, rgba8),
        PixelFormat::Rgba16f => by_blocks(out, front, back, rgba16f),
        _ => by_blocks(out, front, back, |a, b| cast(floats::<8>(cast(a), cast(b)))),
    }
}

fn floats<const N: usize>(front: [f32; N], back: [f32; N]) -> [f32; N] {
    from_fn(|i| front[i] + (1.0 - front[i | 3]) * back[i])
}

fn rgba8(front: Block, back: Block) -> Block {
    from_fn(|i| {
        let product = u16::from(255 - front[i | 3]) * u16::from(back[i]) + 128;
        // This divides by 255, to the nearest.
        front[i].saturating_add(((product + (product >> 8)) >> 8) as u8)
    })
}

fn rgba16f(front: Block, back: Block) -> Block {
    let widen = |block: Block| {
        let mut wide = [0.0; 16];
        cast::<_, [f16; 16]>(block).convert_to_f32_slice(&mut wide);
        wide
    };
    let mut narrow = [f16::ZERO; 16];
    narrow.convert_from_f32_slice(&floats(widen(front), widen(back)));
    cast(narrow)
}

/// One pixel's bytes.
pub fn encode(format: PixelFormat, rgba: [f32; 4]) -> Vec<u8> {
    match format {
        PixelFormat::Rgba8 => rgba.map(|channel| (channel * 255.0).round() as u8).to_vec(),
        PixelFormat::Rgba16f => cast::<_, [u8; 8]>(rgba.map(f16::from_f32)).to_vec(),
        _ => cast::<_, [u8; 16]>(rgba).to_vec(),
    }
}

/// One pixel's channels, from 0 to 1.
pub fn decode(format: PixelFormat, pixel: &[u8]) -> [f32; 4] {
    match format {
        PixelFormat::Rgba8 => from_fn(|i| f32::from(pixel[i]) / 255.0),
        PixelFormat::Rgba16f => bytemuck::pod_read_unaligned::<[f16; 4]>(pixel).map(f16::to_f32),
        _ => bytemuck::pod_read_unaligned(pixel),
    }
}
