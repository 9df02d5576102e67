//! `--renderer paraview`, and profiles of ParaView.

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Value, json};

use crate::launch::{FIXTURES, json, number, run};
use crate::synthetic;

/// A megapixel of `rgba8` takes a second on this link.
const SLOW_LINK: &str = "--image 1000x1000 --network 10us,32Mb/s";

fn answer(flags: &str) -> Value {
    json(&format!("predict {flags}"), "").remove(0)
}

fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found / expected - 1.0).abs() <= share, "{found} is not near {expected}");
}

/// A profile whose bricks share 800 ms of drawing, and each read the window back in 50 ms.
fn profile(folder: &Path) -> String {
    let split = |bricks: usize| {
        json!({
            "bricks": bricks,
            "render_ms": [vec![800 / bricks + 50; bricks]],
            "readback_ms": 50,
            "interactive_ms": 80 / bricks + 10,
        })
    };
    let keys =
        json!({"renderer": "ParaView 5.11.0", "pixel_bytes": 4, "frames": 1, "overhead_ms": 30});
    let path = synthetic::write(&folder.join("p.json"), [1, 2, 4, 8].map(split).into(), keys);
    format!("--profile {}", path.display())
}

#[test]
fn paraview_in_any_spelling_composites_sparse_rgba8_with_icet() {
    let flags = "--image 4k --nodes 16 --render-ms 20:35:60 --renderer";
    let usual = answer(&format!("{flags} paraview"));
    assert!(usual["scheme"] == "radix-k" && usual["pixel_bytes"] == 4 && usual["sparse"] == true);
    assert!(!usual["warnings"].to_string().contains("another renderer"), "{usual}");
    for name in ["ParaView", "PARAVIEW-5.13", "pvserver"] {
        assert_eq!(answer(&format!("{flags} {name}"))["predicted_ms"], usual["predicted_ms"]);
    }
}

#[test]
fn icet_sends_filled_pixels_in_its_rounds_and_all_pixels_to_rank_0() {
    let composite_ms = |cells: &str| {
        let flags = format!("predict - {SLOW_LINK} --render-ms 0 --renderer icet");
        let row = format!("nodes,sparse,active_fraction\n{cells}");
        number(&json(&flags, row)[0], "composite_ms")
    };
    // Two ranks swap halves, and then one half goes to rank 0.
    assert_near(composite_ms("2,false,"), 1000.0, 0.1);
    assert_near(composite_ms("2,true,0.001"), 500.0, 0.1);
    assert_near(composite_ms("16,true,0.001"), 1000.0 * 15.0 / 16.0, 0.1);
}

#[test]
fn a_profile_of_paraview_implies_it_and_gives_its_cost_for_a_frame() {
    let folder = tempfile::tempdir().unwrap();
    let flags = format!("{} --nodes 4", profile(folder.path()));
    let [whole, bare] = ["", "--window-ns 0"].map(|more| answer(&format!("{flags} {more}")));
    assert!(whole["scheme"] == "radix-k" && whole["renderer"] == "ParaView 5.11.0");
    assert_near(number(&whole, "predicted_ms") - number(&bare, "predicted_ms"), 30.0, 1e-3);
    assert_eq!(number(&whole, "render_ms"), 250.0);
    assert_near(number(&answer(&format!("{flags} --interactive")), "render_ms"), 30.0, 1e-3);
}

#[test]
fn a_job_may_render_faster_than_its_profile_as_well_as_slower() {
    let folder = tempfile::tempdir().unwrap();
    let flags = "--nodes 2 --network 1us,400Gb/s --window-ns 0";
    let frame = answer(&format!("{} {flags}", profile(folder.path())));
    // The profile's bricks take 450 ms.
    assert!(number(&frame, "low_ms") < 400.0 && number(&frame, "high_ms") > 550.0, "{frame}");
}

#[test]
fn more_bricks_do_not_shorten_the_readback_of_the_window() {
    let folder = tempfile::tempdir().unwrap();
    let far = answer(&format!("{} --nodes 512", profile(folder.path())));
    assert!((50.0..60.0).contains(&number(&far, "render_ms")), "{far}");
}

#[test]
fn interactive_frames_send_a_quarter_of_the_pixels() {
    let flags = format!("{SLOW_LINK} --nodes 7 --render-ms 0 --renderer paraview --window-ns 0");
    let [still, moving] = ["", "--interactive"].map(|kind| answer(&format!("{flags} {kind}")));
    assert_near(number(&moving, "composite_ms"), number(&still, "composite_ms") / 4.0, 0.01);
    assert!(run(&format!("predict {flags}"), "").1.contains("interactive ms"));
    let (code, _, refusal) = run("predict --image 4k --nodes 7 --render-ms 1 --interactive", "");
    assert!(code != 0 && refusal.contains("ParaView's"), "{refusal}");
}

#[test]
fn a_plan_and_its_report_offer_only_what_paraview_can_change() {
    let folder = tempfile::tempdir().unwrap();
    let flags = format!("{} --network 10us,32Mb/s --target-fps 3", profile(folder.path()));
    let (code, plan, _) = run(&format!("plan {flags}"), "");
    assert!(code == 3 && plan.contains("--network") && plan.contains("Interactive:"), "{plan}");
    let page = folder.path().join("report.html");
    run(&format!("report {flags} -o {}", page.display()), "");
    let page = std::fs::read_to_string(page).unwrap();
    assert!(page.contains("Still and interactive frames"));
    for setting in ["--pixel", "--sparse", "swap", "direct-send"] {
        assert!(!plan.contains(setting) && !page.contains(setting), "{setting}");
    }
    for setting in ["--scheme binary-swap", "--pixel rgba32f", "--no-gather", "--gpus 2"] {
        let (code, _, refusal) = run(&format!("plan {flags} {setting}"), "");
        assert!(code == 1 && refusal.contains("ParaView"), "{setting}: {refusal}");
    }
}

#[test]
fn the_acceptance_test_gives_each_rank_of_a_node_its_own_gpu() {
    let folder = tempfile::tempdir().unwrap();
    let flags = format!("{} --nodes 2 --target-fps 0.1", profile(folder.path()));
    let report = |each: u32| {
        let page = folder.path().join("report.html");
        run(&format!("report {flags} --ranks-per-node {each} -o {}", page.display()), "");
        std::fs::read_to_string(page).unwrap()
    };
    assert!(report(4).contains("--displays 0,1,2,3 --target-fps"));
    assert!(!report(1).contains("--displays"));
}

#[test]
fn only_paraviews_own_profile_makes_a_plan_for_it_safe() {
    let folder = tempfile::tempdir().unwrap();
    let verdict = |flags: &str| json(&format!("plan {flags} --target-fps 0.1"), "").remove(0);
    assert_eq!(verdict(&profile(folder.path()))["verdict"], "safe");
    assert_eq!(verdict("--profile profile-v1.json --renderer paraview")["verdict"], "unproven");
}

#[test]
fn our_profile_scaled_to_another_gpu_and_volume_still_bounds_paraview_from_below() {
    let profile = "--profile ../models/profiles/h200/aneurism-4096x4096-512.json";
    let job = "--gpu l40s --volume 4096x4096x4096 --type float32 --image 4k --nodes 16";
    let frame = answer(&format!("{profile} {job} --renderer paraview --window-ns 0"));
    assert!(number(&frame, "low_ms") > 0.01 * number(&frame, "predicted_ms"), "{frame}");
}

#[test]
fn a_setting_that_paraview_lacks_is_predicted_as_an_unknown_compositor() {
    let flags = "--image 4k --nodes 8 --render-ms 20:35:60 --scheme binary-swap --renderer";
    let [changed, other] = ["paraview", "other"].map(|name| answer(&format!("{flags} {name}")));
    assert_eq!(changed["high_ms"], other["high_ms"]);
    assert!(changed["warnings"].to_string().contains("leave out the scheme"), "{changed}");
}

#[test]
fn runs_of_paraview_calibrate_with_icets_schedule() {
    let folder = tempfile::tempdir().unwrap();
    let cluster = folder.path().join("c.json");
    // Up to eight ranks send all but their own part of an image, and rank 0 then receives as much.
    let frame_ms = |nodes: f64| 100.0 + 2000.0 * (1.0 - 1.0 / nodes);
    let row = |nodes: f64| format!("{nodes},100,{}\n", frame_ms(nodes));
    let runs = String::from_iter([2.0, 3.0, 4.0, 5.0].map(row));
    let flags = format!("{SLOW_LINK} --dense --renderer paraview");
    let table = format!("nodes,render_mean_ms,frame_ms\n{runs}");
    json(&format!("calibrate - {flags} -o {}", cluster.display()), table);
    let flags = format!("{flags} --cluster {} --nodes 8 --render-ms 100", cluster.display());
    assert_near(number(&answer(&flags), "predicted_ms"), frame_ms(8.0), 0.05);
    assert_eq!(run(&format!("predict {flags} --scheme naive"), "").0, 1);
}

/// The wall clock of each held-out run of real pvbatch, and what its profile and its link predict.
fn held_out_runs() -> Vec<(f64, Value)> {
    const FOLDER: &str = "../models/runs/paraview";
    let mut table = csv::Reader::from_path(format!("{FIXTURES}/{FOLDER}/held-out.csv")).unwrap();
    let predicted = |row: HashMap<String, String>| {
        let profile = format!("{FOLDER}/{}-{}x{}.json", row["data"], row["width"], row["height"]);
        let network = format!("{}us,{}Gb/s", row["latency_us"], row["link_gbps"]);
        let flags = format!("--profile {profile} --nodes {} --network {network}", row["nodes"]);
        (row["frame_ms"].parse().unwrap(), answer(&flags))
    };
    table.deserialize().map(Result::unwrap).map(predicted).collect()
}

#[test]
fn profiles_predict_real_pvbatch_where_the_link_bounds_it() {
    let mut runs = held_out_runs();
    runs.retain(|(_, frame)| number(frame, "link_gbps") < 0.05);
    let errors = runs.iter().map(|(ms, frame)| (number(frame, "predicted_ms") / ms - 1.0).abs());
    let errors = Vec::from_iter(errors);
    assert_eq!(errors.len(), 8);
    assert!(errors.iter().sum::<f64>() / 8.0 <= 0.1, "{errors:?}");
}

#[test]
fn the_interval_holds_real_pvbatch_as_often_as_a_report_says() {
    let runs = held_out_runs();
    let mut held = 0;
    for (wall_clock_ms, frame) in &runs {
        let [low, mean, high] = ["low_ms", "predicted_ms", "high_ms"].map(|key| number(frame, key));
        assert!(high - low <= 0.6 * mean, "{frame}");
        held += usize::from((low..=high).contains(wall_clock_ms));
    }
    assert!(100 * held >= 85 * runs.len(), "{held} of {}", runs.len());

    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("report.html");
    run(&format!("report {} --target-fps 0.1 -o {}", profile(folder.path()), page.display()), "");
    let claim = format!("{held} results in {} fell between", runs.len());
    assert!(std::fs::read_to_string(page).unwrap().contains(&claim), "{claim}");
}
