//! One program's files in the next program's hands.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// The folder of the programs, which `cargo test --workspace` builds beside the tests.
fn programs() -> PathBuf {
    let folder = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
    assert!(
        folder.join("framecast-render").exists(),
        "test the whole workspace, as scripts/test does"
    );
    folder
}

fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn profile_and_predict(volume: &Path) {
    let folder = tempfile::tempdir().unwrap();
    let run = |program: &str, arguments: &str, file: &Path| {
        stdout(
            Command::new(programs().join(program))
                .args(arguments.split(' '))
                .arg(file)
                .current_dir(&folder),
        )
    };
    run("framecast-render", "profile --image 96x96 --nodes 1..32 --frames 3 -o p.json", volume);
    let lines = run("framecast", "predict --format json --profile", Path::new("p.json"));
    let rows: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(rows.len(), 32);
    for (row, nodes) in rows.iter().zip(1..) {
        assert!(row["nodes"] == nodes && row["width"] == 96);
        assert!(
            row["predicted_ms"].as_f64().unwrap()
                >= row["render_mean_ms"].as_f64().unwrap() * 0.999,
            "{row}"
        );
    }
}

#[test]
fn a_volume_is_profiled_and_gets_a_frame_time_for_1_to_32_nodes() {
    profile_and_predict(&Path::new("../fixtures/knot.nrrd").canonicalize().unwrap());
}

#[test]
#[ignore = "needs outside files: scripts/test FOLDER"]
fn with_shared_files_so_is_a_real_scan() {
    profile_and_predict(
        &Path::new(&std::env::var("FRAMECAST_SHARED").unwrap()).join("volumes/scans/silicium.nhdr"),
    );
}

#[test]
#[ignore = "needs network namespaces: scripts/test"]
fn with_namespaces_the_demo_goes_from_a_volume_to_a_model_and_its_predictions() {
    let folder = tempfile::tempdir().unwrap();
    let printed = stdout(
        Command::new("../scripts/demo").arg(folder.path()).env("FRAMECAST_PROGRAMS", programs()),
    );
    assert!(printed.contains("site.onnx, from testbed runs"), "{printed}");
    let predictor = framecast::Predictor::open(folder.path().join("site.onnx")).unwrap();
    let profile = framecast::Profile::open(folder.path().join("knot.json")).unwrap();
    assert!(!predictor.predict(&profile.query(8).unwrap()).unwrap().composite().is_zero());
}
