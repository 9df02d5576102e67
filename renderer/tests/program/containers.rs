//! A volume in chunks, as `render`, `sweep` and `profile` read it.

use std::io::Read;

use crate::launch::Scratch;

/// The knot as the second channel of `cells.zarr`, in chunks of 64 x 56 x 8 voxels.
pub fn scratch_with_store() -> Scratch {
    let scratch = Scratch::new();
    let nrrd = std::fs::read(scratch.path("knot.nrrd")).unwrap();
    let start = nrrd.windows(2).position(|pair| pair == b"\n\n").unwrap() + 2;
    let mut voxels = Vec::new();
    flate2::read::GzDecoder::new(&nrrd[start..]).read_to_end(&mut voxels).unwrap();
    scratch.write("knot_64x56x48_uint8.raw", &voxels);

    std::fs::create_dir(scratch.path("cells.zarr")).unwrap();
    let metadata = r#"{"shape": [2, 48, 56, 64], "chunks": [1, 8, 56, 64], "dtype": "|u1",
                       "order": "C", "compressor": {"id": "zstd"}}"#;
    scratch.write("cells.zarr/.zarray", metadata);
    for (index, chunk) in voxels.chunks(8 * 56 * 64).enumerate() {
        let stored = zstd::bulk::compress(chunk, 1).unwrap();
        scratch.write(&format!("cells.zarr/1.{index}.0.0"), stored);
    }
    scratch
}

#[test]
fn a_store_gives_the_picture_of_its_voxels_on_any_number_of_ranks() {
    let scratch = scratch_with_store();
    for (ranks, flags) in [(0, "--rescale 40x70x30"), (5, "")] {
        let flags = format!("{flags} --image 64x64");
        scratch.run(ranks, &format!("render knot_64x56x48_uint8.raw {flags} -o raw.png"));
        scratch.run(ranks, &format!("render cells.zarr --channel 1 {flags} -o zarr.png"));
        assert!(scratch.picture("raw.png").iter().any(|channel| *channel > 50));
        assert!(scratch.picture("zarr.png") == scratch.picture("raw.png"), "{ranks} ranks");
    }
    scratch.write("cells.zarr/1.5.0.0", "damaged");
    let printed = scratch.refuse(3, "render cells.zarr --channel 1 --image 8x8 -o zarr.png");
    assert_eq!(printed.matches("its chunk cells.zarr/1.5.0.0").count(), 1, "{printed}");
}

#[test]
fn a_sweep_and_a_profile_choose_a_volume_of_a_store() {
    let scratch = scratch_with_store();
    let toml = "images = ['8x8']\nnodes = 2\nframes = 2\n[render]\nvolume = 'cells.zarr'\n";
    scratch.write("sweep.toml", toml);
    assert!(scratch.refuse(2, "sweep sweep.toml -o runs").contains("choose one"));
    scratch.write("sweep.toml", format!("{toml}channel = 1"));
    scratch.run(2, "sweep sweep.toml -o runs");
    assert_eq!(scratch.rows("runs/runs.csv")[0]["volume_y"], "56");
    assert!(scratch.refuse(0, "sweep sweep.toml --level 1 -o runs").contains("the key level"));

    scratch.run(2, "sweep cells.zarr --channel 1 --budget 1h --image 64x64 --dry-run -o written");
    let written = std::fs::read_to_string(scratch.path("written/sweep.toml")).unwrap();
    assert!(written.contains("channel = 1"), "{written}");

    scratch.run(0, "profile cells.zarr/ --channel 1 --image 8x8 --nodes 2 --frames 2 -o p.json");
    assert_eq!(scratch.json("p.json")["volume_size"], serde_json::json!([64, 56, 48]));
}

#[test]
fn no_result_replaces_a_chunk_even_by_force() {
    let scratch = scratch_with_store();
    let chunk = "cells.zarr/1.0.0.0";
    let before = std::fs::read(scratch.path(chunk)).unwrap();
    let profile = "profile cells.zarr --channel 1 --image 16x16 --frames 1 --nodes 1 --force";
    assert!(scratch.refuse(0, &format!("{profile} -o {chunk}")).contains("is an input"));
    assert_eq!(std::fs::read(scratch.path(chunk)).unwrap(), before);
}
