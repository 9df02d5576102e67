//! Which answers are safe, what they say was measured, and what would settle the others.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::launch::{json, run};
use crate::synthetic::{self, halving};

const H200: &str = "--profile ../models/profiles/h200/aneurism-4096x4096-512.json";
/// Every count meets this at the top of any interval, so only the evidence decides.
const EASY: &str = "--target-fps 0.001";

fn plan(flags: &str) -> Value {
    json(&format!("plan {flags}"), "").remove(0)
}

/// A profile of 1 to 8 bricks that share 80 ms, with `changes` to its keys.
fn profile(folder: &Path, changes: Value) -> String {
    let split = |bricks: usize| json!({"bricks": bricks, "render_ms": [vec![80 / bricks; bricks]]});
    let path = synthetic::write(&folder.join("p.json"), [1, 2, 4, 8].map(split).into(), changes);
    format!("--profile {}", path.display())
}

/// The words that a shell makes of a command's arguments.
fn words(command: &str) -> Vec<String> {
    let script = format!("printf '%s\\n' {command}");
    let output = Command::new("sh").args(["-c", &script]).output().unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect()
}

#[test]
fn our_profile_at_its_own_size_is_safe_up_to_33_ranks() {
    for flags in [
        format!("{H200} --nodes 33,34"),
        format!("{H200} --nodes 8 --ranks-per-node 4 --sparse --network 1gbe"),
        "--profile profile-v1.json --nodes 2 --sparse".to_owned(),
    ] {
        let plan = plan(&format!("{flags} {EASY}"));
        assert_eq!((&plan["verdict"], &plan["measure_command"]), (&json!("safe"), &Value::Null));
    }
    let (_, text, _) = run(&format!("plan {H200} {EASY}"), "");
    assert!(text.contains("Holds for:  framecast-render"), "{text}");
}

#[test]
fn no_count_is_safe_where_the_interval_was_never_tested() {
    for (flags, doubt, command) in [
        ("--volume 4096x4096x4096 --voxel-bytes 4", "volume is a factor of 512", "\"$VOLUME\""),
        ("--voxel-bytes 2", "voxel's size is a factor of 2.0", "\"$VOLUME\""),
        ("--volume 512x512x256", "shape", "--rescale 512x512x256"),
        ("--image 1024x1024", "image is a factor of 16", "--image 1024x1024"),
        // Four times fewer pixels and eight times more voxels are each within reach.
        ("--image 2048x2048 --volume 1024x1024x1024", "image", "--rescale 1024x1024x1024"),
        ("--nodes 34..40", "number of ranks", "nodes = [3, 4, 9, 12]"),
        ("--gpus 2", "GPUs a rank", "gpus = 2"),
        ("--renderer VisIt", "renderer's compositing", "framecast calibrate"),
    ] {
        let plan = plan(&format!("{H200} {flags} {EASY}"));
        assert_eq!((&plan["verdict"], &plan["safe_nodes"]), (&json!("unproven"), &Value::Null));
        assert!(plan["doubts"].to_string().contains(doubt), "{plan}");
        assert!(plan["measure_command"].as_str().unwrap().contains(command), "{plan}");
    }
    for flags in ["--image 2048x2048", "--volume 1024x1024x1024"] {
        assert_eq!(plan(&format!("{H200} {flags} {EASY}"))["verdict"], "safe", "{flags}");
    }
}

#[test]
fn a_calibration_is_safe_as_far_as_it_was_tested_and_only_if_it_fits() {
    let folder = tempfile::tempdir().unwrap();
    let cluster = folder.path().join("c.json");
    let verdict = |runs: &str, nodes: u32| {
        let job = "--image 2048x2048 --volume 1024x1024x1024";
        json(
            &format!("calibrate - {job} -o {}", cluster.display()),
            format!("nodes,frame_ms\n{runs}"),
        );
        let flags = format!("--cluster {} {job} --nodes {nodes} {EASY}", cluster.display());
        plan(&flags)["verdict"].clone()
    };
    // 800 / N + 300 (1 - 1 / N) ms.
    let runs = "1,800\n2,550\n3,467\n4,425\n6,383\n8,362";
    assert_eq!([32, 48, 1024].map(|nodes| verdict(runs, nodes)), ["safe", "safe", "unproven"]);
    assert_eq!(verdict("1,800\n2,100\n3,900\n4,60\n6,700\n8,90", 4), "unproven");
}

#[test]
fn the_command_for_another_renderer_settles_its_plan() {
    let folder = tempfile::tempdir().unwrap();
    let flags =
        profile(folder.path(), json!({"renderer": "Other 2.0", "volume": "", "blend_ns": null}));
    let flags = format!("{flags} --network 10gbe --target-fps 5");
    let unproven = plan(&flags);
    assert_eq!(unproven["verdict"], "unproven");
    assert!(unproven["measure"][0].as_str().unwrap().contains("on 1..4 such nodes"), "{unproven}");
    let runs = "nodes,frame_ms\n1,80\n2,55\n3,47\n4,42";
    std::fs::write(folder.path().join("settle-runs.csv"), runs).unwrap();
    let command = words(unproven["measure_command"].as_str().unwrap());
    let mut program = Command::new(env!("CARGO_BIN_EXE_framecast"));
    let output = program.args(&command[1..]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let cluster = folder.path().join("settle-cluster.json");
    assert_eq!(plan(&format!("{flags} --cluster {}", cluster.display()))["verdict"], "safe");
}

#[test]
fn a_command_has_the_profiles_view_and_its_names_stay_one_word() {
    let folder = tempfile::tempdir().unwrap();
    let transfer = "my look.json (1f0c33ab), preset Bone (new), range -5:900";
    let scene = json!({"volume": "-Ann's $HOME;.nrrd", "transfer": transfer, "zoom": 1.5});
    let plan = plan(&format!("{} --image 8000x8000 {EASY}", profile(folder.path(), scene)));
    let words = words(plan["measure_command"].as_str().unwrap());
    assert_eq!(words[..3], ["framecast-render", "profile", "./-Ann's $HOME;.nrrd"]);
    let view =
        ["--transfer", "my look.json", "--preset", "Bone (new)", "--range=-5:900", "--zoom", "1.5"];
    assert!(words.windows(view.len()).any(|part| part == view), "{words:?}");
}

#[test]
fn a_stand_in_is_never_safe_and_is_settled_by_the_data_along_the_same_film() {
    let folder = tempfile::tempdir().unwrap();
    let scene = json!({
        "format_version": 2, "camera_path": "my film.csv (1f0c33ab)",
        "stand_in": {"volume_size": [1024, 1024, 1024], "voxel_type": "uint8"},
        "volume_size": [2048, 2048, 2048],
    });
    let plan = plan(&format!("{} {EASY}", profile(folder.path(), scene)));
    assert_eq!(plan["verdict"], "unproven");
    let command = plan["measure_command"].as_str().unwrap();
    for part in ["profile \"$VOLUME\"", "--camera-path 'my film.csv'", "--budget"] {
        assert!(command.contains(part), "{command}");
    }
}

#[test]
fn an_interval_that_is_too_wide_is_settled_by_running_on_that_count() {
    let folder = tempfile::tempdir().unwrap();
    // Slow frames take 1200 / 12 ms, which leaves nothing for the interval.
    let profile = halving(folder.path());
    let link = synthetic::FREE_LINK;
    let plan =
        plan(&format!("--profile {profile} --network {link} --nodes 1..12 --target-fps 9.99"));
    assert!(plan["doubts"][0].as_str().unwrap().contains("top of the interval"), "{plan}");
    assert!(plan["measure"][0].as_str().unwrap().contains("on 10..13 such nodes"), "{plan}");
}

#[test]
fn runs_on_powers_of_two_settle_only_a_count_that_has_room_for_its_interval() {
    let folder = tempfile::tempdir().unwrap();
    let cluster = folder.path().join("c.json");
    let job = "--image 2048x2048 --volume 1024x1024x1024";
    // 800 / N + 100 (1 - 1 / N) ms, which is 115 on 48 nodes.
    let runs = "nodes,frame_ms\n1,800\n2,450\n4,275\n8,187\n16,144";
    json(&format!("calibrate - {job} -o {}", cluster.display()), runs);
    let flags = format!("--cluster {} {job} --nodes 48", cluster.display());
    let easy = plan(&format!("{flags} {EASY}"));
    assert!(easy["measure"][0].as_str().unwrap().contains("on 4,8,12,16 such"), "{easy}");
    let barely = 999.0 / easy["p95_ms"].as_f64().unwrap();
    let tight = plan(&format!("{flags} --target-fps {barely}"));
    assert!(tight["measure"][0].as_str().unwrap().contains("on 45..48 such"), "{tight}");
}

#[test]
fn every_answer_says_what_was_measured() {
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("r.html");
    let job = format!("{H200} --nodes 4 --image 1080p --volume 900x900x900");
    run(&format!("report {job} {EASY} -o {}", report.display()), "");
    let page = std::fs::read_to_string(report).unwrap();
    assert!(page.contains("framecast-render profile aneurism.nhdr --rescale 900x900x900"));
    let mut texts = vec![page];
    for format in ["table", "csv", "json"] {
        texts.push(run(&format!("predict {job} --format {format}"), "").1);
        texts.push(run(&format!("plan {job} {EASY} --format {format}"), "").1);
    }
    let facts = ["aneurism.nhdr", "512x512x512", "8 bits", "4096x4096", "zoom 1", "NVIDIA H200"];
    for text in texts {
        assert!(text.lines().any(|line| facts.iter().all(|fact| line.contains(fact))), "{text}");
    }
    for (flags, expected) in [
        ("--render-ms 1:2:3", "as stated"),
        ("--cluster ../examples/cluster.json --volume 64x64x64", "40 testbed runs"),
    ] {
        let answer = &json(&format!("predict --image 4k --nodes 2 {flags}"), "")[0];
        assert!(answer["evidence"].as_str().unwrap().contains(expected), "{answer}");
    }
}

#[test]
fn a_profile_of_empty_pictures_is_never_safe() {
    let folder = tempfile::tempdir().unwrap();
    let empty = profile(folder.path(), json!({"active_fraction": 0}));
    let plan = plan(&format!("{empty} {EASY}"));
    assert_eq!(plan["verdict"], "unproven");
    assert!(plan["doubts"].to_string().contains("pictures are empty"), "{plan}");
}

#[test]
fn a_small_scan_is_not_rescaled_to_settle_terabytes() {
    let plan = plan(&format!("{H200} --volume 8192x8192x8192 {EASY}"));
    assert!(plan["measure_command"].as_str().unwrap().contains("profile \"$VOLUME\""), "{plan}");
}
