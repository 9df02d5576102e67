//! `profile --stands-for`.

use framecast::{Predictor, Profile, Volume};
use serde_json::json;

use crate::launch::Scratch;

const PROFILE: &str = "profile knot.nrrd --image 32x32 --frames 1 -o p.json";

#[test]
fn a_stand_in_has_the_datas_size_and_type_and_fills_the_image_as_the_scan_does() {
    let scratch = Scratch::new();
    scratch.run(0, &format!("{PROFILE} --nodes 2"));
    let of_scan = scratch.json("p.json")["active_fraction"].as_f64().unwrap();
    let flags = "--nodes 2 --stands-for 128x112x96 --stands-for-type float32";
    assert!(scratch.run(0, &format!("{PROFILE} {flags}")).contains("a stand-in for 128x112x96"));

    let file = scratch.json("p.json");
    assert_eq!(file["volume_size"], json!([128, 112, 96]));
    assert_eq!(file["voxel_bytes"], 4);
    assert!((file["active_fraction"].as_f64().unwrap() - of_scan).abs() < 0.02);
    let profile = Profile::open(scratch.path("p.json")).unwrap();
    assert_eq!(profile.stand_in(), Some(Volume::new(64, 56, 48).unwrap()));
    assert_eq!(profile.voxel_type(), Some("float32"));
}

#[test]
fn a_stand_in_asks_for_the_datas_range_unless_it_has_one() {
    let scratch = Scratch::new();
    for (flags, asks) in [("", true), ("--range 0:255", false)] {
        let said = scratch.run(0, &format!("{PROFILE} --nodes 1 --stands-for 128x112x96 {flags}"));
        assert_eq!(said.contains("give the data's --range"), asks, "{said}");
    }
}

#[test]
fn a_stand_ins_bricks_take_the_memory_of_the_datas() {
    let scratch = Scratch::new();
    // The scan has 0.16 MiB, and the data 1.3 MiB of bytes or 2.6 MiB of 16 bits.
    let profile = format!("{PROFILE} --nodes 1,2,4 --device-mib 1 --stands-for 128x112x96");
    for (flags, fitting) in [("", &[2, 4][..]), ("--stands-for-type uint16", &[4])] {
        scratch.run(0, &format!("{profile} {flags}"));
        assert_eq!(Profile::open(scratch.path("p.json")).unwrap().brick_counts(), fitting);
    }
}

#[test]
fn a_coarse_level_keeps_its_box_and_another_scan_keeps_its_spacing() {
    let scratch = Scratch::new();
    let spacing = |flags: &str| {
        scratch.run(0, &format!("{PROFILE} --nodes 1 --stands-for {flags}"));
        scratch.json("p.json")["spacing"].clone()
    };
    assert_eq!(spacing("128x112x48"), json!([0.5, 0.5, 1.0]));
    assert_eq!(spacing("100x100x20"), json!([1.0, 1.0, 1.0]));
    assert_eq!(spacing("100x100x20 --stands-for-spacing 1x1x4"), json!([1.0, 1.0, 4.0]));
}

#[test]
fn a_scan_that_is_rescaled_far_is_a_stand_in_too() {
    let scratch = Scratch::new();
    scratch.write("dot_2x2x2_uint8.raw", [0, 255, 0, 255, 255, 0, 255, 0]);
    for (size, expected) in [("16x16x16", None), ("32x32x32", Volume::new(2, 2, 2).ok())] {
        let profile = PROFILE.replace("knot.nrrd", "dot_2x2x2_uint8.raw");
        scratch.run(0, &format!("{profile} --nodes 1 --rescale {size}"));
        assert_eq!(Profile::open(scratch.path("p.json")).unwrap().stand_in(), expected);
    }
}

#[test]
fn a_stand_in_that_skips_empty_space_has_the_wider_interval() {
    let scratch = Scratch::new();
    scratch.run(0, &format!("{PROFILE} --nodes 1 --stands-for 128x112x96"));
    let mut file = scratch.json("p.json");
    file["repeat_log_error"] = json!(0);
    // The manual's figures for one doubling of the side.
    for (skips, log_reach) in [(false, 0.1_f64), (true, 0.4)] {
        file["skip"] = json!(skips);
        scratch.write("p.json", file.to_string());
        let query = Profile::open(scratch.path("p.json")).unwrap().query(1).unwrap();
        let frame = Predictor::embedded().unwrap().predict(&query).unwrap();
        let reach = (frame.high() - frame.mean()).div_duration_f64(frame.render());
        assert!((reach - log_reach.exp_m1()).abs() < 0.05, "{reach}");
    }
}
