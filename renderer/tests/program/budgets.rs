//! `profile --budget`.

use std::fs::File;
use std::os::unix::fs::FileExt;

use framecast::{Predictor, Profile};
use serde_json::{Value, json};

use crate::launch::{REPOSITORY, Scratch};

#[test]
fn a_sample_has_every_count_and_is_resumed_after_a_kill() {
    let scratch = Scratch::new();
    // In full, this would be 1.4 million brick frames.
    let profile = "profile knot.nrrd --image 128x128 --nodes 1..200 --budget 6s -o p.json";
    let mut child = scratch.start_until(scratch.command(0, profile), "p.json.partial");
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(scratch.run(0, profile).contains("of the budget are spent"));

    let opened = Profile::open(scratch.path("p.json")).unwrap();
    assert_eq!(opened.brick_counts(), Vec::from_iter(1..=200));
    assert!(opened.sampling_error().is_some_and(|error| error > 0.0));
    // On a busy machine, any one brick may be held up for longer than the whole volume takes.
    let mean = |bricks| opened.load(bricks).unwrap().mean();
    assert!(mean(200) < mean(1));
    let file = scratch.json("p.json");
    assert_eq!(file["format_version"], 2, "a reader of version 1 would miss the error");
    assert!(file["splits"][199]["sample"]["timed"].as_u64().unwrap() > 0);
    assert!(!scratch.path("p.json.partial").exists());
}

#[test]
fn a_budget_that_covers_every_brick_gives_a_full_profile() {
    let scratch = Scratch::new();
    scratch.run(0, "profile knot.nrrd --image 32x32 --nodes 1..3 --frames 3 --budget 1h -o p.json");
    let file = scratch.json("p.json");
    assert_eq!(file["format_version"], 1);
    assert_eq!(file["splits"][2]["render_ms"][2].as_array().unwrap().len(), 3);
    let opened = Profile::open(scratch.path("p.json")).unwrap();
    assert_eq!(opened.sampling_error(), None);
    assert!(file["repeat_log_error"].is_f64());
    assert!(opened.device_memory_bytes().is_some_and(|bytes| bytes > 1 << 20));
    assert!(opened.date().is_some_and(|date| date.len() == "2026-03-31".len()));
}

#[test]
fn a_terabyte_is_surveyed_in_a_sample_and_counts_that_cannot_fit_are_marked() {
    let scratch = Scratch::new();
    let name = "void_10000x10000x10000_uint8.raw";
    let file = File::create(scratch.path(name)).unwrap();
    file.set_len(1_000_000_000_000).unwrap();
    // A sample reaches the volume's corners.
    file.write_all_at(&[77], 1_000_000_000_000 - 1).unwrap();
    let profile = format!("profile {name} --image 64x64 --frames 1 --device-mib 64 -o p.json");

    let refusal = scratch.refuse(0, &format!("{profile} --nodes 1..64"));
    // 10¹² bytes over nine tenths of 64 MiB.
    assert!(refusal.contains("needs over 16556 bricks"), "{refusal}");

    let printed = scratch.run(0, &format!("{profile} --nodes 8,60000 --budget 8s"));
    assert!(printed.contains("values from 0 to 77"), "{printed}");
    assert!(printed.contains("with 8 nodes a brick does not fit"), "{printed}");
    assert_eq!(Profile::open(scratch.path("p.json")).unwrap().brick_counts(), [60_000]);
    assert!(printed.contains("no brick that was timed shows anything"), "{printed}");
    assert_eq!(scratch.json("p.json")["active_fraction"], 0.0);
}

#[test]
fn a_budget_too_short_for_one_brick_is_refused_with_one_that_would_do() {
    let scratch = Scratch::new();
    let refusal = scratch.refuse(0, "profile knot.nrrd --image 64x64 --budget 0.001s -o p.json");
    assert!(refusal.contains("too short") && refusal.contains("give --budget"), "{refusal}");
    assert!(!scratch.path("p.json").exists());
}

#[test]
fn a_stored_profile_of_version_2_opens_whole() {
    let profile = Profile::open(format!("{REPOSITORY}/fixtures/profile-v2.json")).unwrap();
    assert_eq!(profile.brick_counts(), [4, 500]);
    assert!(profile.sampling_error().is_some() && profile.stand_in().is_some());
    assert!(profile.scene().unwrap().camera_path().is_some());
}

#[test]
fn the_error_of_a_sample_or_of_repeats_widens_the_interval_and_leaves_the_prediction() {
    let scratch = Scratch::new();
    let predict = |profile: &Value| {
        scratch.write("p.json", profile.to_string());
        let query = Profile::open(scratch.path("p.json")).unwrap().query(4).unwrap();
        Predictor::embedded().unwrap().predict(&query).unwrap()
    };
    let mut profile: Value =
        serde_json::from_str(include_str!("../../../fixtures/profile-v1.json")).unwrap();
    let full = predict(&profile);
    let mut noisy = profile.clone();
    noisy["repeat_log_error"] = json!(2.0_f64.ln());
    profile["format_version"] = json!(2);
    profile["splits"][3]["sample"] = json!({"timed": 2, "log_error": 2.0_f64.ln()});

    for unsure in [predict(&profile), predict(&noisy)] {
        assert_eq!(unsure.mean(), full.mean());
        assert_eq!(unsure.warnings(), full.warnings());
        // The render may take twice as long, or half.
        assert!(unsure.high() >= full.mean() + full.render().mul_f64(0.99));
        assert!(unsure.low() <= full.mean() - full.render().mul_f64(0.49));
    }
}
