//! `profile`.

use framecast::Profile;

use crate::launch::Scratch;

#[test]
fn a_profile_has_every_brick_in_every_frame_and_the_share_that_the_volume_covers() {
    let scratch = Scratch::new();
    scratch.write("cube_16x16x16_uint8.raw", [9; 4096]);
    // Two frames of two turns both look straight at a face.
    let printed = scratch
        .run(0, "profile cube_16x16x16_uint8.raw --image 200x200 --nodes 5,2 --frames 2 -o p.json");
    let profile = Profile::open(scratch.path("p.json")).unwrap();
    assert_eq!(profile.brick_counts(), [2, 5]);
    assert_eq!(printed.contains("a software device"), profile.is_software_device());
    let file = scratch.json("p.json");
    assert_eq!(file["splits"][1]["render_ms"][1].as_array().unwrap().len(), 5);
    // The face is 1 wide at a distance of √3 − ½, where the view is 2 tan 30° times that wide.
    let side = 1.0 / ((3.0_f64.sqrt() - 0.5) * 2.0 / 3.0_f64.sqrt());
    assert!(
        (file["active_fraction"].as_f64().unwrap() - side * side).abs() < 0.03,
        "{}",
        file["active_fraction"]
    );
}

#[test]
fn a_profile_records_its_readback_and_whether_it_skipped_empty_space() {
    let scratch = Scratch::new();
    for (flag, skips) in [("", true), ("--no-skip", false)] {
        scratch.run(
            0,
            &format!("profile knot.nrrd --image 300x300 --nodes 1 --frames 1 {flag} -o p.json"),
        );
        let profile = Profile::open(scratch.path("p.json")).unwrap();
        assert_eq!(profile.scene().unwrap().skips_empty_space(), skips);
        let split = &scratch.json("p.json")["splits"][0];
        let readback_ms = split["readback_ms"].as_f64().unwrap();
        assert!(0.0 < readback_ms && readback_ms < split["render_ms"][0][0].as_f64().unwrap());
    }
    let released = Profile::open("../fixtures/profile-v1.json").unwrap();
    assert!(!released.scene().unwrap().skips_empty_space());
}

#[test]
fn a_count_whose_brick_does_not_fit_is_marked_and_not_timed() {
    let scratch = Scratch::new();
    let profile =
        "profile knot.nrrd --rescale 128x128x128 --device-mib 1 --image 16x16 --frames 1 -o p.json";
    assert!(scratch.refuse(0, &format!("{profile} --nodes 1")).contains("profile more nodes"));
    assert!(
        scratch
            .run(0, &format!("{profile} --nodes 1..4"))
            .contains("with 1..2 nodes a brick does not fit")
    );
    let profile = Profile::open(scratch.path("p.json")).unwrap();
    assert_eq!(profile.brick_counts(), [3, 4]);
    assert!(profile.load(2).is_none());
}

#[test]
fn a_killed_profile_goes_on_where_it_was() {
    let scratch = Scratch::new();
    let profile = "profile knot.nrrd --image 48x48 --nodes 1..40 --frames 30 -o p.json";
    let mut child = scratch.start_until(scratch.command(0, profile), "p.json.partial");
    child.kill().unwrap();
    child.wait().unwrap();
    let first = scratch.json("p.json.partial")["profile"]["splits"][0].clone();
    assert!(!scratch.path("p.json").exists());
    assert!(
        scratch
            .refuse(0, &format!("{profile} --zoom 2"))
            .contains("another volume, device or settings")
    );
    assert!(scratch.run(0, profile).contains("resuming"));
    assert_eq!(scratch.json("p.json")["splits"][0], first);
    assert_eq!(
        Profile::open(scratch.path("p.json")).unwrap().brick_counts(),
        Vec::from_iter(1..=40)
    );
    assert!(!scratch.path("p.json.partial").exists());
}

#[test]
fn times_that_do_not_repeat_show_in_the_profile() {
    let scratch = Scratch::new();
    let profile = "profile knot.nrrd --image 48x48 --nodes 1..40 --frames 30 -o p.json";
    let mut child = scratch.start_until(scratch.command(0, profile), "p.json.partial");
    child.kill().unwrap();
    child.wait().unwrap();
    // As if the machine had been a hundred times as slow until the kill.
    let mut saved = scratch.json("p.json.partial");
    for frame in saved["profile"]["splits"][0]["render_ms"].as_array_mut().unwrap() {
        frame[0] = (100.0 * frame[0].as_f64().unwrap()).into();
    }
    scratch.write("p.json.partial", saved.to_string());
    let printed = scratch.run(0, &profile.replace("1..40", "1..2"));
    assert!(printed.contains("timed again"), "{printed}");
    assert!(scratch.json("p.json")["repeat_log_error"].as_f64().unwrap() > 10.0_f64.ln());
}
