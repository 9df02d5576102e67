//! The kernels of [`super::portable`] in 256-bit registers, with the same results.

use std::arch::x86_64::*;

use bytemuck::cast;
use framecast::PixelFormat;

use super::{Block, by_blocks};

/// As [`super::over`], if this CPU has the instructions.
#[expect(unsafe_code)]
pub fn over(format: PixelFormat, out: &mut [u8], front: Option<&[u8]>, back: &[u8]) -> bool {
    let able = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("f16c");
    if able {
        // SAFETY: the function needs only the two features that were just detected.
        unsafe { dispatch(format, out, front, back) };
    }
    able
}

#[target_feature(enable = "avx2,f16c")]
fn dispatch(format: PixelFormat, out: &mut [u8], front: Option<&[u8]>, back: &[u8]) {
    match format {
        PixelFormat::Rgba8 => by_blocks(out, front, back, |a, b| cast(rgba8(cast(a), cast(b)))),
        PixelFormat::Rgba16f => by_blocks(out, front, back, |a, b| rgba16f(cast(a), cast(b))),
        _ => by_blocks(out, front, back, |a, b| cast(floats(cast(a), cast(b)))),
    }
}

#[target_feature(enable = "avx2,f16c")]
fn floats(front: __m256, back: __m256) -> __m256 {
    let through = _mm256_sub_ps(_mm256_set1_ps(1.0), _mm256_permute_ps::<0xFF>(front));
    _mm256_add_ps(front, _mm256_mul_ps(through, back))
}

#[target_feature(enable = "avx2,f16c")]
fn rgba16f(front: [__m128i; 2], back: [__m128i; 2]) -> Block {
    let half = |i: usize| {
        let blended = floats(_mm256_cvtph_ps(front[i]), _mm256_cvtph_ps(back[i]));
        _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(blended)
    };
    cast([half(0), half(1)])
}

#[target_feature(enable = "avx2,f16c")]
fn rgba8(front: __m256i, back: __m256i) -> __m256i {
    let zero = _mm256_setzero_si256();
    let alphas: Block = std::array::from_fn(|i| (i % 16) as u8 | 3);
    let alpha = _mm256_shuffle_epi8(front, cast(alphas));
    let through = _mm256_xor_si256(alpha, _mm256_set1_epi8(-1));
    let dimmed = |through: __m256i, back: __m256i| {
        let product = _mm256_add_epi16(_mm256_mullo_epi16(through, back), _mm256_set1_epi16(128));
        _mm256_mulhi_epu16(product, _mm256_set1_epi16(257))
    };
    let low = dimmed(_mm256_unpacklo_epi8(through, zero), _mm256_unpacklo_epi8(back, zero));
    let high = dimmed(_mm256_unpackhi_epi8(through, zero), _mm256_unpackhi_epi8(back, zero));
    _mm256_adds_epu8(front, _mm256_packus_epi16(low, high))
}
