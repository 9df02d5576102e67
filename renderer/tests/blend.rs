//! The blend kernels, against the over operator in double precision.

use framecast::PixelFormat;
use framecast_render::blend::{self, portable};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

#[test]
fn every_kernel_is_the_over_operator_to_half_a_unit_of_its_format() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (format, unit) in [
        (PixelFormat::Rgba8, 1.0 / 255.0),
        (PixelFormat::Rgba16f, 1.0 / 2048.0),
        (PixelFormat::Rgba32f, 3e-7),
    ] {
        // Each length ends in a different part of a block.
        for pixels in (0..20).chain([5003]) {
            let mut pixel = || {
                let alpha = random.random_range(-0.2..1.2_f32).clamp(0.0, 1.0);
                portable::encode(
                    format,
                    [random.random(), random.random(), random.random(), 1.0]
                        .map(|c: f32| c * alpha),
                )
            };
            let [front, back] =
                [(); 2].map(|()| (0..pixels).flat_map(|_| pixel()).collect::<Vec<u8>>());
            let mut results =
                [vec![7; front.len()], vec![7; front.len()], front.clone(), front.clone()];
            blend::over(format, &mut results[0], Some(&front), &back);
            portable::over(format, &mut results[1], Some(&front), &back);
            blend::over(format, &mut results[2], None, &back);
            portable::over(format, &mut results[3], None, &back);
            assert!(
                results.iter().all(|result| *result == results[0]),
                "{format}, {pixels} pixels"
            );
            let size = format.bytes() as usize;
            for at in (0..front.len()).step_by(size) {
                let [a, b, got] = [&front, &back, &results[0]]
                    .map(|l| portable::decode(format, &l[at..at + size]).map(f64::from));
                for channel in 0..4 {
                    let exact = a[channel] + (1.0 - a[3]) * b[channel];
                    assert!(
                        (got[channel] - exact).abs() <= 0.501 * unit,
                        "{format}: {a:?} over {b:?} is not {got:?}"
                    );
                }
            }
        }
    }
}
