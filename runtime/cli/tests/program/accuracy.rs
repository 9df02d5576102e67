//! The general model on measured runs that it was not fitted on.

use crate::calibration::calibrated;
use crate::launch::{FIXTURES, json, number};

fn testbed(name: &str) -> String {
    format!("{FIXTURES}/../models/runs/general/{name}.csv")
}

#[test]
fn the_shipped_model_predicts_new_loads_and_link_rates_on_the_testbed() {
    let files =
        ["link", "blend", "latency", "shared", "p95"].map(|name| testbed(&format!("test-{name}")));
    let score = &json(&format!("check {} --ignore-slowest", files.join(" ")), "")[0];
    for (key, range) in [
        ("mape_percent", 0.0..=5.0),
        ("r2", 0.99..=1.0),
        ("composite_mape_percent", 0.0..=10.0),
        ("p95_mape_percent", 0.0..=10.0),
        ("interval_coverage", 0.85..=0.97),
        ("compositing_bound_share", 0.5..=1.0),
    ] {
        assert!(range.contains(&number(score, key)), "{key} in {score}");
    }
}

#[test]
fn the_shipped_model_predicts_skipped_space_and_replayed_bricks_on_the_testbed() {
    for name in ["test-skipping", "test-replay"] {
        let score = &json(&format!("check {} --ignore-slowest", testbed(name)), "")[0];
        assert!(number(score, "mape_percent") <= 5.0, "{name}: {score}");
        assert!(number(score, "interval_coverage") >= 0.85, "{name}: {score}");
    }
}

#[test]
fn the_shipped_model_predicts_real_icet_on_the_testbed() {
    let files = ["slow", "medium", "fast"].map(|name| testbed(&format!("../icet/test-{name}")));
    let score = &json(&format!("check {} --ignore-slowest", files.join(" ")), "")[0];
    for (key, range) in [
        ("composite_mape_percent", 0.0..=8.0),
        ("interval_coverage", 0.85..=1.0),
        ("interval_half_width_percent", 0.0..=30.0),
    ] {
        assert!(range.contains(&number(score, key)), "{key} in {score}");
    }
}

#[test]
fn the_interval_allows_for_real_bricks_with_their_bins_and_without() {
    let replays = std::fs::read_to_string(testbed("../protocol/validate-replay")).unwrap();
    // These runs are of the stepwise compositor.
    let check =
        format!("check - --ignore-slowest --model {FIXTURES}/../models/general-stepwise.onnx");
    // Under other names, the bins only pass through.
    for table in [replays.replace(",bin", ",unread"), replays] {
        let score = &json(&check, table)[0];
        assert!(number(score, "interval_coverage") >= 0.85, "{score}");
        assert!(number(score, "interval_half_width_percent") <= 15.0, "{score}");
    }
}

#[test]
fn four_nodes_of_the_testbed_predict_33_on_other_links() {
    let read = |name: &str| std::fs::read_to_string(testbed(name)).unwrap();
    for name in ["calibration-quarter", "calibration-twice"] {
        let (_, score) = calibrated(&read("calibration"), "check --ignore-slowest", &read(name));
        assert!(number(&score[0], "mape_percent") <= 10.0, "{}", score[0]);
    }
}

/// A published table's header with the rows that `keep` takes, by their number in `column`.
fn published(name: &str, column: &str, keep: impl Fn(u32) -> bool) -> String {
    let folder = std::env::var("FRAMECAST_SHARED").unwrap();
    let text = std::fs::read_to_string(format!("{folder}/timings/{name}.csv")).unwrap();
    let at = text.split(',').position(|name| name == column).unwrap();
    let kept = |line: &&str| line.split(',').nth(at).unwrap().parse().ok().is_none_or(&keep);
    Vec::from_iter(text.lines().filter(kept)).join("\n")
}

/// The mean error and the coverage over all runs past `most`, each file calibrated by itself.
fn beyond(names: &[&str], column: &str, most: u32) -> [f64; 2] {
    let score = |name: &&str| {
        let [fitted, rest] =
            [true, false].map(|side| published(name, column, |count| (count <= most) == side));
        calibrated(&fitted, "check", &rest).1.remove(0)
    };
    let scores = Vec::from_iter(names.iter().map(score));
    let total = |weight: &dyn Fn(&serde_json::Value) -> f64| {
        scores.iter().map(|s| number(s, "rows") * weight(s)).sum::<f64>()
    };
    ["mape_percent", "interval_coverage"]
        .map(|key| total(&|score| number(score, key)) / total(&|_| 1.0))
}

#[test]
#[ignore = "needs outside files: scripts/test FOLDER"]
fn with_shared_files_small_runs_of_real_clusters_predict_their_large_ones() {
    let curves = ["egpgv2017/fig5b", "egpgv2017/fig6a", "egpgv2017/fig7a", "egpgv2017/fig7b"];
    for (names, column, most, percent) in [
        (&curves[..], "nodes", 8, 5.0),
        (&curves, "nodes", 4, 10.0),
        (&["skybridge/dense-1920x1080"], "ranks", 512, 4.5),
        (&["skybridge/sparse-1920x1080"], "ranks", 512, 4.5),
    ] {
        let [error, coverage] = beyond(names, column, most);
        assert!(error <= percent && coverage >= 0.8, "{names:?} from {most}: {error}%, {coverage}");
    }
    let [a, b] =
        ["a", "b"].map(|name| published(&format!("egpgv2017/fig7{name}"), "nodes", |_| true));
    for (fitted, other) in [(&a, &b), (&b, &a)] {
        assert!(number(&calibrated(fitted, "check", other).1[0], "mape_percent") <= 15.0);
    }
}

#[test]
#[ignore = "needs outside files: scripts/test FOLDER"]
fn with_shared_files_curves_that_change_their_course_lie_in_their_intervals() {
    const BLUE_GENE: &str = "3us,3.4Gb/s";
    let scores = [
        ("equalizer-2007/skull-256", 5, "10gbe"),
        ("equalizer-2007/skull-512", 5, "10gbe"),
        ("visit-longhorn-2010/scaling", 64, "qdr"),
        ("icet-intrepid-2011/gather-transparent-binary-swap", 1024, BLUE_GENE),
        ("icet-intrepid-2011/gather-opaque-radix-k", 1024, BLUE_GENE),
        ("icet-intrepid-2011/smp-binary-swap", 768, BLUE_GENE),
    ]
    .map(|(name, most, network)| {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("cluster.json").display().to_string();
        let fitted = published(name, "nodes", |nodes| nodes <= most);
        json(&format!("calibrate - --network {network} -o {file}"), fitted);
        let rest = published(name, "nodes", |nodes| nodes > most);
        json(&format!("check - --cluster {file}"), rest).remove(0)
    });
    let figures = |key| scores.each_ref().map(|score| number(score, key));
    let held = figures("interval_coverage");
    assert!(held.iter().sum::<f64>() / held.len() as f64 >= 0.8, "{held:?}");
    let widths = figures("interval_half_width_percent");
    assert!(widths.iter().all(|percent| *percent <= 150.0), "{widths:?}");
}
