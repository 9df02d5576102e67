//! Reading volumes.

use std::io::Write;
use std::path::Path;

use framecast::internal::partition::Brick;
use framecast_render::volume::{RawOptions, Volume, Voxels};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SIZE: [u32; 3] = [5, 4, 3];

/// The stored values in `brick` of the volume at `size`.
fn read_at(volume: &Volume, size: [u32; 3], brick: Brick) -> anyhow::Result<Vec<f64>> {
    let voxels = Voxels::open(volume, size, &brick)?;
    let mut texels = vec![0; brick.voxels() as usize * voxels.texel().bytes()];
    voxels.read(&brick, &mut texels)?;
    Ok(voxels
        .texel()
        .values(&texels)
        .iter()
        .map(|v| f64::from(*v) + volume.scalar.zero())
        .collect())
}

fn read(path: &Path) -> anyhow::Result<(Volume, Vec<f64>)> {
    let volume = Volume::open(path, &RawOptions::default())?;
    // A compressed file's claim is checked as it is decoded, and before anything is allocated.
    Voxels::open(&volume, volume.grid.size, &Brick::whole([1; 3]))?;
    let values = read_at(&volume, volume.grid.size, Brick::whole(volume.grid.size))?;
    Ok((volume, values))
}

fn read_file(name: &str, bytes: &[u8]) -> anyhow::Result<(Volume, Vec<f64>)> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    read(&folder.path().join(name))
}

fn nrrd(fields: &str, data: &[u8]) -> Vec<u8> {
    [format!("NRRD0004\ndimension: 3\nsizes: 5 4 3\n{fields}\n\n").as_bytes(), data].concat()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_type_order_and_encoding_gives_the_values_that_were_written() {
    let values = || (0..60_i16).map(|index| index * 4 - 100);
    let little: Vec<u8> = values().flat_map(i16::to_le_bytes).collect();
    let mut bzip = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip.write_all(&little).unwrap();
    let short = |more: &str| format!("type: short\nendian: little\n{more}");
    let files = [
        nrrd(&short("encoding: raw"), &little),
        nrrd(&short("encoding: raw"), &[&little[..], b"\r\n"].concat()),
        nrrd(
            "TYPE: Signed Short\r\nendian: big\r\n# a note: here\r\nmine:=1\r\nencoding: raw\r",
            &values().flat_map(i16::to_be_bytes).collect::<Vec<_>>(),
        ),
        nrrd(
            "type: double\nendian: big\nencoding: raw",
            &values().flat_map(|v| f64::from(v).to_be_bytes()).collect::<Vec<_>>(),
        ),
        nrrd(
            "type: int\nendian: little\nencoding: raw",
            &values().flat_map(|v| i32::from(v).to_le_bytes()).collect::<Vec<_>>(),
        ),
        nrrd(
            "type: float\nencoding: ASCII",
            values().map(|v| format!("{v}.0\n\n")).collect::<String>().as_bytes(),
        ),
        nrrd(
            &short("encoding: gz"),
            &[gzip(&little[..33]), gzip(&little[33..]), b"\n".to_vec()].concat(),
        ),
        nrrd(&short("encoding: bzip2"), &bzip.finish().unwrap()),
        nrrd(
            &short("encoding: raw\nline skip: 2\nbyte skip: 3"),
            &[b"one\ntwo\nxyz", &little[..]].concat(),
        ),
        nrrd(&short("encoding: raw\nbyte skip: -1"), &[b"any header", &little[..]].concat()),
        nrrd(
            &short("encoding: gzip\nbyte skip: -1"),
            &gzip(&[b"any header", &little[..]].concat()),
        ),
    ];
    let expected: Vec<f64> = values().map(f64::from).collect();
    for (index, file) in files.iter().enumerate() {
        assert_eq!(read_file("a.nrrd", file).unwrap().1, expected, "file {index}");
    }
    assert_eq!(read_file("a_5x4x3_int16.raw", &little).unwrap().1, expected);
    let signed: Vec<u8> = (0..60).map(|index: i8| (index - 30) as u8).collect();
    assert_eq!(read_file("a_5x4x3_int8.raw", &signed).unwrap().1[..2], [-30.0, -29.0]);
}

#[test]
fn a_brick_is_its_own_voxels_from_a_raw_and_from_a_compressed_file() {
    let folder = tempfile::tempdir().unwrap();
    let voxels: Vec<u8> = (0..60).collect();
    for (encoding, data) in [("raw", voxels.clone()), ("gzip", gzip(&voxels))] {
        let header =
            nrrd(&format!("type: uchar\nencoding: {encoding}\ndata file: ./the data"), b"");
        std::fs::write(folder.path().join("a.nhdr"), header).unwrap();
        std::fs::write(folder.path().join("the data"), data).unwrap();
        let volume = Volume::open(&folder.path().join("a.nhdr"), &RawOptions::default()).unwrap();
        let brick = Brick { low: [3, 2, 1], high: [5, 4, 3] };
        assert_eq!(
            read_at(&volume, SIZE, brick).unwrap(),
            [33.0, 34.0, 38.0, 39.0, 53.0, 54.0, 58.0, 59.0]
        );
    }
}

#[test]
fn a_rescaled_ramp_is_the_same_ramp() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ramp_5x4x3_float32.raw");
    std::fs::write(&path, (0..60_u8).flat_map(|v| f32::from(v).to_le_bytes()).collect::<Vec<_>>())
        .unwrap();
    let volume = Volume::open(&path, &RawOptions::default()).unwrap();
    // At twice the size, voxel i has its middle where i / 2 - 1 / 4 had; the ramp is x + 5 y + 20 z.
    let values = read_at(&volume, [10, 8, 6], Brick { low: [3, 2, 1], high: [5, 3, 2] }).unwrap();
    assert_eq!(values, [1.25 + 3.75 + 5.0, 1.75 + 3.75 + 5.0]);
}

#[test]
fn spacing_is_the_length_of_each_direction() {
    let file = nrrd(
        "type: uchar\nencoding: raw\nspace directions: (3, 4, 0) (0,0,-2) (0,0.5,0)",
        &[0; 60],
    );
    assert_eq!(read_file("a.nrrd", &file).unwrap().0.grid.spacing, [5.0, 2.0, 0.5]);
}

#[test]
fn a_broken_file_is_refused_with_its_cause() {
    let mut damaged = gzip(&[0; 60]);
    *damaged.iter_mut().rev().nth(5).unwrap() ^= 1;
    let huge = b"NRRD0004\ndimension: 3\nsizes: 16000 16000 16000\ntype: uchar\nencoding: gzip\n\n";
    for (file, cause) in [
        (
            nrrd("type: uchar\nencoding: raw", &[0; 59]),
            "has 59 bytes of voxels, but 5 x 4 x 3 of uint8 needs 60",
        ),
        (nrrd("type: uchar\nencoding: raw\n", &[0; 60]), "has 61 bytes"),
        (nrrd("type: uchar\nencoding: raw", &[0; 120]), "has 120 bytes"),
        (nrrd("type: uchar\nencoding: gzip", &gzip(&[0; 30])), "has 30 bytes"),
        (nrrd("type: uchar\nencoding: gzip", &damaged), "does not decode"),
        ([huge, &gzip(&[0; 60])[..]].concat(), "needs 4096000000000"),
        (nrrd("type: short\nencoding: raw", &[0; 120]), "no \"endian\" field"),
        (nrrd("type: block\nencoding: raw", &[0; 60]), "line 4, field \"type\""),
        (nrrd("type: uchar\nencoding: ascii", b"1 2 300"), "value 3, \"300\", is no uint8"),
        (nrrd("type: uchar\nencoding: raw\nkinds: RGB-color domain domain", &[0; 60]), "rgb-color"),
        (nrrd("type: uchar\nencoding: raw\nspacings: 1 0 1", &[0; 60]), "--spacing"),
        (nrrd("type: uchar\nencoding: raw\ndata file: .", b""), "not a plain file"),
        (nrrd("type: uchar\nencoding: raw\ndata file: LIST\na.raw", b""), "several files"),
        (Vec::new(), "first line"),
    ] {
        let message = format!("{:#}", read_file("a.nrrd", &file).unwrap_err());
        assert!(message.contains("a.nrrd") && message.contains(cause), "{message}");
    }
    assert!(
        format!("{:#}", read_file("a.raw", &[0; 60]).unwrap_err()).contains("--size and --type")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1500, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_is_refused_or_gives_as_many_voxels_as_it_says(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(b"\n :0-9(),=#e\xFF".to_vec())), 1..4),
    ) {
        let mut file = nrrd("type: uchar\nspace directions: (1,0,0) (0,1,0) (0,0,1)\nbyte skip: 0\nline skip: 0\nencoding: gzip", &gzip(&[7; 60]));
        for (place, byte) in edits {
            *place.get_mut(&mut file) = byte;
        }
        if let Ok((_, values)) = read_file("a.nrrd", &file) {
            prop_assert_eq!(values, [7.0; 60]);
        }
    }
}

#[test]
#[ignore = "needs outside files: scripts/test FOLDER"]
fn with_shared_files_raw_and_nrrd_scans_read_as_other_programs_read_them() {
    let folder = Path::new(&std::env::var("FRAMECAST_SHARED").unwrap()).join("volumes");
    let mut checked = 0;
    for row in csv::Reader::from_path(folder.join("expected.csv")).unwrap().records() {
        let row = row.unwrap();
        if ![".raw", ".nrrd", ".nhdr"].iter().any(|ending| row[0].ends_with(ending)) {
            continue;
        }
        checked += 1;
        let read = read(&folder.join(&row[0]));
        assert_eq!(read.is_ok(), &row[1] == "read", "{}: {:?}", &row[0], read.err());
        let Ok((volume, values)) = read else { continue };
        let ([x, y, z], [dx, dy, dz]) = (volume.grid.size.map(f64::from), volume.grid.spacing);
        let (min, max) = values.iter().fold((f64::MAX, f64::MIN), |(a, b), v| (v.min(a), v.max(b)));
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let found =
            [x, y, z, dx, dy, dz, min, max, mean, values[(1.0 + x * (2.0 + y * 3.0)) as usize]];
        for (column, found) in [2, 3, 4, 6, 7, 8, 9, 10, 11, 12].into_iter().zip(found) {
            let expected: f64 = row[column].parse().unwrap();
            assert!(
                (found - expected).abs() <= 1e-6 * expected.abs(),
                "{}, column {column}: {found}",
                &row[0]
            );
        }
    }
    assert!(checked >= 16);
}
