//! The commands of `docs/sizing.md`, as a reader types them.

use std::path::Path;
use std::process::Command;

const GUIDE: &str = include_str!("../../docs/sizing.md");

#[test]
fn the_guide_goes_from_a_scan_to_a_report() {
    let (root, folder) = (Path::new("..").canonicalize().unwrap(), tempfile::tempdir().unwrap());
    for name in ["examples", "fixtures", "models"] {
        std::os::unix::fs::symlink(root.join(name), folder.path().join(name)).unwrap();
    }
    let programs = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let (mut printed, mut compared) = (String::new(), 0);
    for block in GUIDE.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("sh", script) => {
                let mut bash = Command::new("bash");
                let bash = bash.args(["-ec", script]).env("PATH", &path).current_dir(&folder);
                let output = bash.output().unwrap();
                let expected = if script.contains("# exits 3") { 3 } else { 0 };
                let errors = String::from_utf8_lossy(&output.stderr);
                assert_eq!(output.status.code(), Some(expected), "{script}{errors}");
                printed = String::from_utf8(output.stdout).unwrap();
            }
            // The device and the answer. The figures below them move a little with each model.
            ("text", shown) => {
                assert!(shown.lines().take(2).eq(printed.lines().take(2)), "{printed}");
                compared += 1;
            }
            _ => {}
        }
    }
    assert_eq!(compared, 3);
    let profile = std::fs::read(folder.path().join("knot.json")).unwrap();
    let profile: serde_json::Value = serde_json::from_slice(&profile).unwrap();
    let whole = &profile["splits"][0];
    let frames = whole["render_ms"].as_array().unwrap();
    let total: f64 = frames.iter().map(|frame| frame[0].as_f64().unwrap()).sum();
    let share = whole["readback_ms"].as_f64().unwrap() * frames.len() as f64 / total;
    assert!(0.0 < share && share < 1.0, "readback is a part of a brick's time, not {share}");
    let report = std::fs::read_to_string(folder.path().join("report.html")).unwrap();
    assert!(report.contains("InfiniBand") && report.contains("<svg"));
}
