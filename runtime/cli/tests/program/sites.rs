//! A site's file, and nothing else. It was trained on `models/runs/protocol/grid.csv`.

use crate::launch::{json, number, run};

const JOB: &str = "--model model-v1-site.onnx --image 4096x4096 --volume 512x512x512";
/// That table's frame of this job on 12 nodes.
const MEASURED_MS: f64 = 488.198;

#[test]
fn it_predicts_one_of_its_runs_on_its_own_network() {
    let frame = &json(&format!("predict {JOB} --nodes 12"), "")[0];
    assert!((number(frame, "predicted_ms") / MEASURED_MS - 1.0).abs() < 0.1, "{frame}");
    assert!(frame["basis"] == "trained" && frame["link_gbps"] == 16.0, "{frame}");
}

#[test]
fn it_plans_and_reports() {
    assert_eq!(json(&format!("plan {JOB} --target-fps 1"), "")[0]["verdict"], "safe");
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("report.html");
    let (code, _, err) = run(&format!("report {JOB} --target-fps 1 -o {}", page.display()), "");
    assert_eq!(code, 0, "{err}");
    assert!(std::fs::read_to_string(page).unwrap().contains("model-v1-site.onnx"));
}

#[test]
fn it_says_that_its_times_are_not_those_of_another_renderer() {
    let plan = &json(&format!("plan {JOB} --target-fps 1 --renderer paraview"), "")[0];
    let warning = r#"the times of \"framecast-render\", whose runs were fitted"#;
    assert!(plan["verdict"] == "unproven" && plan.to_string().contains(warning), "{plan}");
}

#[test]
fn it_refuses_a_volume_that_its_gpus_cannot_hold() {
    // 64 GiB, in nine tenths of 16 GiB each.
    let job = JOB.replace("512x512x512", "4096x4096x4096");
    let (code, _, err) = run(&format!("predict {job} --nodes 4"), "");
    assert!(code == 1 && err.contains("at least 5 nodes"), "{err}");
}

#[test]
fn info_says_whether_sizes_alone_will_do() {
    let answers = |model: &str| json(&format!("info {model}"), "")[0]["answers"].to_string();
    assert!(answers("model-v1-site.onnx").contains("--nodes alone"));
    assert!(answers("model-v1-general.onnx").contains("not from a volume's size alone"));
}
