//! What a calibration's rival fits find in made-up renderers, and what cluster files keep of them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::calibration::calibrated;
use crate::launch::{FIXTURES, json, number, run};

/// Runs of a gigabyte at 1080p that take `frame_ms(nodes)`.
fn curve(nodes: &[u32], frame_ms: impl Fn(f64) -> f64) -> String {
    let row = |nodes: &u32| format!("1080p,1024x1024x1024,{nodes},{}\n", frame_ms((*nodes).into()));
    "image,volume,nodes,frame_ms\n".to_owned() + &String::from_iter(nodes.iter().map(row))
}

fn assert_predicts(answers: &[Value], share: f64) {
    for answer in answers {
        let frame_ms = number(answer, "frame_ms");
        let is_inside = (number(answer, "low_ms")..=number(answer, "high_ms")).contains(&frame_ms);
        let error = number(answer, "predicted_ms") / frame_ms - 1.0;
        assert!(is_inside && error.abs() <= share, "{answer}");
    }
}

fn amdahl_ms(nodes: f64) -> f64 {
    600.0 / nodes + 25.0
}

#[test]
fn renderers_that_are_unlike_ours_are_predicted_past_their_runs() {
    let laws: [fn(f64) -> f64; 5] = [
        |nodes| 420.0 / nodes.powf(0.85) + 9.0 * (1.0 - 1.0 / nodes) + 6.0,
        // A fixed cost for each parallel frame.
        |nodes| 20.0 / nodes + if nodes > 1.0 { 14.0 } else { 0.0 },
        // Fastest on 9 nodes.
        |nodes| 240.0 / nodes + 3.0 * nodes,
        // Compositing that takes no time.
        |nodes| 100.0 / nodes + 1.0,
        // Slower from the start.
        |nodes| 300.0 + 50.0 * nodes.log2(),
    ];
    for law in laws {
        let runs = curve(&[1, 2, 3, 4, 6, 8, 12, 16], law);
        let (report, answers) = calibrated(&runs, "predict", &curve(&[32, 64], law));
        assert!(number(&report, "rivals") > 1.0, "{report}");
        assert_predicts(&answers, 0.15);
    }
}

#[test]
fn the_interval_of_a_level_curve_holds_a_cost_that_starts_past_its_runs() {
    let law = |nodes: f64| 100.0 / nodes + if nodes > 64.0 { 78.0 } else { 60.0 };
    let runs = curve(&[1, 2, 3, 4, 6, 8, 12, 16], law);
    assert_predicts(&calibrated(&runs, "predict", &curve(&[128], law)).1, f64::INFINITY);
}

#[test]
fn a_steep_fall_is_taken_neither_to_stop_for_good_nor_to_beat_ideal_scaling() {
    let law = |nodes: f64| 600.0 / nodes + 2.0;
    let runs = curve(&[1, 2, 3, 4, 6, 8, 12, 16], law);
    let answer = &calibrated(&runs, "predict", &curve(&[128], law)).1[0];
    assert!(number(answer, "high_ms") < law(24.0), "{answer}");
    assert!(number(answer, "low_ms") > 600.0 / 128.0, "{answer}");
}

#[test]
fn amdahls_law_at_one_size_is_taken_to_scale_with_the_pixels() {
    let query =
        format!("image,volume,nodes,frame_ms\n4k,1024x1024x1024,4,{}", 4.0 * amdahl_ms(4.0));
    assert_predicts(&calibrated(&curve(&[1, 2, 4, 8, 16], amdahl_ms), "predict", &query).1, 0.05);
}

#[test]
fn a_renderer_that_reads_its_bricks_in_every_frame_follows_the_voxels() {
    let table = |sizes: &[(u32, u32)]| {
        let row = |&(side, nodes): &(u32, u32)| {
            let frame_ms = 90.0 + 8e-6 * f64::from(side).powi(3) / f64::from(nodes);
            format!("1080p,{side}x{side}x{side},{nodes},{frame_ms}\n")
        };
        "image,volume,nodes,frame_ms\n".to_owned() + &String::from_iter(sizes.iter().map(row))
    };
    let runs = table(&[(512, 4), (512, 8), (1024, 4), (1024, 8), (1024, 16)]);
    assert_predicts(&calibrated(&runs, "predict", &table(&[(2048, 16), (2048, 64)])).1, 0.05);
}

/// Bricks over 300 MiB are uploaded in every frame.
fn cliff_ms(nodes: f64) -> f64 {
    amdahl_ms(nodes) + if 1024.0 / nodes > 300.0 { 3000.0 / nodes } else { 0.0 }
}

#[test]
fn a_cliff_is_found_from_the_runs_alone() {
    let runs = curve(&[1, 2, 3, 4, 6, 8, 12], cliff_ms);
    let (report, answers) = calibrated(&runs, "predict", &curve(&[3, 5, 24], cliff_ms));
    assert!((256.0..342.0).contains(&number(&report, "cliff_mib")), "{report}");
    assert_eq!(report["suspect_rows"], serde_json::json!([]));
    assert_predicts(&answers, 0.1);
}

#[test]
fn between_the_runs_on_either_side_of_a_cliff_the_interval_holds_both() {
    // These runs leave the cliff anywhere between 2 and 8 nodes.
    for first_fitting in [3.0, 8.0] {
        let law = |nodes: f64| {
            amdahl_ms(nodes) + if nodes < first_fitting { 3000.0 / nodes } else { 0.0 }
        };
        let runs = curve(&[1, 2, 8, 10, 12, 16], law);
        let (_, answers) = calibrated(&runs, "predict", &curve(&[3, 5, 7], law));
        assert_predicts(&answers, f64::INFINITY);
    }
}

#[test]
fn a_gpus_memory_places_the_cliff_and_marks_bricks_that_no_run_has_seen_spill() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("cluster.json").display().to_string();
    let calibrate = |nodes: &[u32]| {
        json(&format!("calibrate - --gpu-memory 300MiB -o {file}"), curve(nodes, cliff_ms));
        json(&format!("predict - --cluster {file}"), curve(&[3, 4], cliff_ms))
    };
    // By themselves, these runs would put it at 228 MiB, between 3 and 7 nodes.
    assert_predicts(&calibrate(&[1, 2, 3, 7, 8, 12, 16]), 0.1);
    let unseen = calibrate(&[4, 6, 8, 12, 16]);
    assert!(unseen[0]["warnings"].to_string().contains("brick_mib is 341"), "{}", unseen[0]);
    assert_eq!(unseen[1]["warnings"], serde_json::json!([]));
    // A brick that fills all of a GPU leaves it no room to draw.
    let runs = curve(&[6, 8, 12, 16], cliff_ms);
    json(&format!("calibrate - --gpu-memory 256MiB -o {file}"), runs);
    let full = &json(&format!("predict - --cluster {file}"), curve(&[4], cliff_ms))[0];
    assert!(full["warnings"].to_string().contains("brick_mib is 256"), "{full}");
}

#[test]
fn a_link_may_be_faster_than_it_is_stated() {
    // Binary swap sends 1 − 1/N of a megapixel, and the gather as much, at 4 Gb/s.
    let table = |nodes: &[u32]| {
        let row = |nodes: &u32| {
            let frame_ms = 5.0 + (1.0 - 1.0 / f64::from(*nodes)) * (2.2 + 2.0 * 64.0 / 4.0);
            format!("1000x1000,binary-swap,1,5,{nodes},{frame_ms}\n")
        };
        "image,scheme,link_gbps,render_slowest_ms,nodes,frame_ms\n".to_owned()
            + &String::from_iter(nodes.iter().map(row))
    };
    let (report, answers) = calibrated(&table(&[2, 4, 8, 16]), "predict", &table(&[64]));
    assert!((0.2..0.3).contains(&number(&report, "link_factor")), "{report}");
    assert_predicts(&answers, 0.02);
}

#[test]
fn repeats_do_not_vouch_for_each_other() {
    let uneven = |nodes: f64| amdahl_ms(nodes) * if nodes == 4.0 { 1.3 } else { 1.0 };
    let queries = curve(&[8, 32], amdahl_ms);
    let (once, expected) = calibrated(&curve(&[1, 2, 4, 8], uneven), "predict", &queries);
    let (often, found) = calibrated(&curve(&[1, 2, 4, 8].repeat(5), uneven), "predict", &queries);
    let is_same = |a: &Value, b: &Value, key| (number(a, key) / number(b, key) - 1.0).abs() < 1e-3;
    assert!(is_same(&once, &often, "leave_one_out_percent"), "{once} {often}");
    for key in ["predicted_ms", "low_ms", "high_ms"] {
        assert!(expected.iter().zip(&found).all(|(a, b)| is_same(a, b, key)), "{key}");
    }
    let (code, _, err) = run("calibrate -", curve(&[8; 5], amdahl_ms));
    assert!(code == 1 && err.contains("the 5 runs all repeat one setting"), "{err}");
}

#[test]
fn an_outlier_is_weighed_down_among_its_repeats_or_with_its_setting() {
    let counts = [1, 2, 4, 8, 12, 16, 24, 32];
    for copies in [1, 3] {
        let runs = curve(&counts.repeat(copies), amdahl_ms).replacen(",8,100\n", ",8,170\n", 1);
        let (report, answers) = calibrated(&runs, "predict", &curve(&[8, 64], amdahl_ms));
        let rows = report["suspect_rows"].as_array().unwrap();
        assert!(rows.len() == 1 && rows[0].to_string().contains("line 5"), "{report}");
        assert_predicts(&answers, 0.04);
    }
}

#[test]
fn a_blend_cell_does_not_replace_another_renderers_overhead() {
    let runs = curve(&[1, 2, 4, 8], |nodes| 400.0 / nodes + 80.0 * (1.0 - 1.0 / nodes));
    let row = |blend: &str| format!("1080p,1024x1024x1024,8,120,{blend}\n");
    let queries =
        format!("image,volume,nodes,frame_ms,blend_ns\n{}", ["", "2.2", "500"].map(row).concat());
    let answers = calibrated(&runs, "predict", &queries).1;
    assert_predicts(&answers[..2], 0.03);
    assert!(number(&answers[2], "predicted_ms") > 240.0, "{}", answers[2]);
}

#[test]
fn a_cluster_that_only_composites_scales_with_the_pixels() {
    let row = |nodes: u32| format!("1080p,0,{nodes},{}\n", 20 + nodes % 3);
    let runs =
        "image,render_ms,nodes,frame_ms\n".to_owned() + &[8, 16, 32, 64, 128].map(row).concat();
    let answers = calibrated(&runs, "predict", "image,render_ms,nodes\n1080p,0,64\n4k,0,64").1;
    let ratio = number(&answers[1], "predicted_ms") / number(&answers[0], "predicted_ms");
    assert!((ratio / 4.0 - 1.0).abs() < 0.05, "{ratio}");
}

/// A general model that is marked as a site's, and whose MLP is not trusted on a few ranks.
fn site_model(folder: &Path) -> PathBuf {
    let mut bytes = std::fs::read(format!("{FIXTURES}/model-v1-general.onnx")).unwrap();
    // The metadata's entry as Protocol Buffers: its field and length, a key, and a value.
    let nominal = b"\x72\x0f\x0a\x07nominal\x12\x04true";
    let at = bytes.windows(nominal.len()).position(|own| own == nominal).unwrap();
    bytes.splice(at..at + nominal.len(), *b"\x72\x10\x0a\x07nominal\x12\x05false");
    let range = b"0.000976562..0.5";
    let at = bytes.windows(range.len()).position(|own| own == range).unwrap();
    bytes.splice(at..at + range.len(), *b"0.0009765..0.001");
    let path = folder.join("site.onnx");
    std::fs::write(&path, bytes).unwrap();
    path
}

#[test]
fn a_sites_model_and_a_cluster_file_correct_once() {
    let runs = format!("{FIXTURES}/../models/runs/general/calibration.csv");
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("cluster.json").display().to_string();
    let site = &format!("--model {}", site_model(folder.path()).display());
    let predict = format!("predict --cluster {file} --image 4k --nodes 4 --render-ms 5:8:12");
    json(&format!("calibrate {runs} -o {file}"), "");
    let frame_ms =
        |flags: &str| number(&json(&format!("{predict} {flags}"), "")[0], "predicted_ms");
    assert_eq!(frame_ms(site), frame_ms(""));
    let alone = "predict --image 4k --nodes 4 --render-ms 5:8:12";
    assert_ne!(
        json(&format!("{alone} {site}"), "")[0]["predicted_ms"],
        json(alone, "")[0]["predicted_ms"]
    );

    json(&format!("calibrate {runs} {site} -o {file}"), "");
    assert!(frame_ms(site) > 8.0);
    let (code, _, err) = run(&predict, "");
    assert!(code == 1 && err.contains("calibrated with a site's model"), "{err}");
}

/// The figures are those of the release that wrote this format.
#[test]
fn cluster_files_of_format_1_keep_their_answers() {
    let volumes = "--cluster ../examples/cluster.json --image 4096x4096 --volume 2048x2048x2048";
    let times = "--cluster cluster-v1.json --image 4k --render-ms 50";
    let ours = "--cluster cluster-v1-ours.json --image 1080p --render-ms 2:8:30";
    for (flags, nodes, expected) in [
        (volumes, 4, [2142.8, 2844.4, 3775.7]),
        (volumes, 100, [329.4, 467.0, 662.0]),
        (times, 4, [230.4, 276.4, 332.4]),
        (times, 100, [261.4, 356.0, 489.1]),
        (ours, 8, [33.0, 36.18, 43.56]),
    ] {
        let answer = &json(&format!("predict {flags} --nodes {nodes}"), "")[0];
        for (key, expected) in ["low_ms", "predicted_ms", "high_ms"].into_iter().zip(expected) {
            assert!((number(answer, key) / expected - 1.0).abs() < 0.01, "{key} in {answer}");
        }
    }
}

#[test]
fn a_cluster_file_of_format_2_opens_unless_it_is_damaged() {
    let answers = json("predict - --cluster cluster-v2.json", curve(&[8, 32], amdahl_ms));
    assert_predicts(&answers, 0.05);
    let file = std::fs::read_to_string(format!("{FIXTURES}/cluster-v2.json")).unwrap();
    for (from, to, cause) in [
        ("\"weight\":0.", "\"weight\":1.", "add up to 1"),
        ("frame_above_ranks", "frame_over_ranks", "no growth"),
        ("\"margin\":", "\"margin\":-", "margin must be"),
    ] {
        let command = "predict --cluster /dev/stdin --profile profile-v1.json";
        let (code, _, err) = run(command, file.replacen(from, to, 1));
        assert!(code == 1 && err.contains(cause), "{err}");
    }
}

#[test]
fn a_cliff_is_no_poor_fit_if_runs_show_both_of_its_sides() {
    let law = |nodes: f64| amdahl_ms(nodes) + if nodes < 5.0 { 9000.0 / nodes } else { 0.0 };
    let runs = curve(&[1, 2, 3, 4, 6, 8, 12, 16], law);
    let (report, answers) = calibrated(&runs, "predict", &curve(&[14], law));
    assert!(number(&report, "leave_one_out_percent") > 15.0, "{report}");
    assert_eq!(answers[0]["warnings"], serde_json::json!([]));
    assert_predicts(&answers, 0.05);
}

#[test]
fn a_named_gpu_counts_as_measured_and_brings_its_memory() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("cluster.json").display().to_string();
    // 137 GB, which the 48 GB of an L40S hold from four nodes on.
    let runs =
        curve(&[1, 2, 3, 6, 8, 12, 16], cliff_ms).replace("1024x1024x1024", "4096x4096x8192");
    json(&format!("calibrate - --gpu l40s --data chameleon -o {file}"), runs);
    let ask = |gpu: &str| {
        let query = format!("--image 1080p --volume 4096x4096x8192 --nodes 4 --gpu {gpu}");
        json(&format!("predict --cluster {file} {query}"), "").remove(0)
    };
    let measured = ask("l40s");
    assert_eq!(measured["warnings"], serde_json::json!([]));
    assert!((number(&measured, "predicted_ms") / cliff_ms(4.0) - 1.0).abs() < 0.1, "{measured}");
    assert!(measured["evidence"].as_str().unwrap().ends_with("showing chameleon"), "{measured}");
    assert!(ask("h200")["warnings"].to_string().contains("was not measured"));
}
