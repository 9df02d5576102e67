//! The values over which the default transfer function is laid.

use framecast::internal::partition::{Brick, Partition};
use framecast_render::volume::{Levels, RawOptions, Volume, Voxels};

use super::folder_with;

const SIZE: [u32; 3] = [40; 3];

/// A volume of `value(distance from the z axis, distance from the middle, index)`.
fn volume(value: impl Fn(f64, f64, u32) -> f64) -> (tempfile::TempDir, Volume) {
    let voxel = |index: u32| {
        let [x, y, z] = [index % 40, index / 40 % 40, index / 1600].map(|at| f64::from(at) - 19.5);
        value(x.hypot(y), x.hypot(y).hypot(z), index).to_le_bytes()
    };
    let name = "a_40x40x40_float64.raw";
    let folder = folder_with(&[(name, &(0..64_000).flat_map(voxel).collect::<Vec<_>>())]);
    let volume = Volume::open(&folder.path().join(name), &RawOptions::default()).unwrap();
    (folder, volume)
}

fn levels(volume: &Volume, size: [u32; 3], ranks: u32) -> Levels {
    let survey = |brick: &Brick| Voxels::open(volume, size, brick).unwrap().survey(brick).unwrap();
    Levels::of(
        &Partition::new(size, ranks).unwrap().bricks().iter().map(survey).collect::<Vec<_>>(),
    )
}

#[test]
fn the_subject_starts_at_the_background_for_any_number_of_ranks() {
    let ball =
        |radius: f64, inside: f64, outside: f64| if radius < 10.0 { inside } else { outside };
    type Scan<'s> = &'s dyn Fn(f64, f64, u32) -> f64;
    let scans: [(&str, Scan, [f64; 2]); 6] = [
        ("a ball", &|_, r, _| ball(r, 200.0, 0.0), [0.0, 200.0]),
        ("a ball that fills the box", &|_, r, _| ball(r / 2.2, 200.0, 0.0), [0.0, 200.0]),
        ("a dark ball", &|_, r, _| ball(r, 20.0, 250.0), [250.0, 20.0]),
        ("both signs", &|_, r, i| ball(r, [-8.0, 9.0][i as usize % 2], 0.0), [0.0, 9.0]),
        ("padded CT", &|d, r, _| ball(d / 2.0, ball(r, 900.0, -1e3), -3024.0), [-1e3, 900.0]),
        ("a hot voxel", &|_, r, i| if i == 1642 { 1e9 } else { ball(r, 7.0, 0.0) }, [0.0, 7.0]),
    ];
    for (name, value, expected) in scans {
        let (_folder, volume) = volume(value);
        for (size, ranks) in [(SIZE, 1), (SIZE, 7), ([64; 3], 5)] {
            assert_eq!(levels(&volume, size, ranks).subject, expected, "{name}, {ranks} ranks");
        }
    }
}

#[test]
fn doubles_keep_their_detail_at_any_offset_or_size_and_gaps_are_background() {
    for (offset, step) in [(1e12, 1.0), (0.0, 1e-60), (0.0, 1e200)] {
        let (_folder, volume) = volume(|_, radius, index| match index {
            0 => f64::NAN,
            1..5 => offset + f64::from(index) * step,
            _ => offset + if radius < 10.0 { 4.0 * step } else { 0.0 },
        });
        let (levels, row) = (levels(&volume, SIZE, 1), Brick::whole([5, 1, 1]));
        let (mut voxels, mut texels) = (Voxels::open(&volume, SIZE, &row).unwrap(), [0; 20]);
        voxels.fit(&levels);
        voxels.read(&row, &mut texels).unwrap();
        let [scale, shift] = voxels.value_map(levels.whole).map(|part| part as f32);
        let places: Vec<f32> =
            voxels.texel().values(&texels).iter().map(|t| t * scale + shift).collect();
        assert_eq!(places, [0.0, 0.25, 0.5, 0.75, 1.0], "{offset} + i x {step}");
    }
}
