//! `framecast measure paraview`, with a real ParaView and with stand-ins that fail.

use std::collections::{BTreeSet, HashMap};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

const GUIDE: &str = include_str!("../../../../docs/paraview.md");
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// The command, on a display of its own.
const MEASURE: &str = "xvfb-run -a \"$FRAMECAST\" measure paraview --image 96x96 --frames 1";
const WITHOUT_DISPLAY: &str = "\"$FRAMECAST\" measure paraview 8x8x8 --image 96x96 -o out.json";

struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// All that `script` printed, if it exits with this code.
    fn run(&self, script: &str, exit_code: i32) -> String {
        let mut bash = Command::new("bash");
        bash.args(["-ec", script]).current_dir(&self.0).env_remove("DISPLAY");
        // Open MPI otherwise refuses to run as root, or more ranks than there are cores.
        bash.env("OMPI_ALLOW_RUN_AS_ROOT", "1").env("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
        bash.env("OMPI_MCA_rmaps_base_oversubscribe", "1").env("OMPI_MCA_btl", "self,vader");
        let done = bash.env("FRAMECAST", env!("CARGO_BIN_EXE_framecast")).output().unwrap();
        let printed = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
        assert_eq!(done.status.code(), Some(exit_code), "{script}\n{printed}");
        printed
    }

    fn assert_refused(&self, script: &str, remedy: &str) {
        let printed = self.run(script, 1);
        assert!(printed.contains("error: ") && printed.contains(remedy), "{printed}");
    }

    fn write_program(&self, name: &str, script: &str) {
        std::fs::write(self.path(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        std::fs::set_permissions(self.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.path(name)).unwrap()).unwrap()
    }
}

fn runs_in(table: impl AsRef<Path>) -> Vec<HashMap<String, String>> {
    csv::Reader::from_path(table).unwrap().deserialize().map(Result::unwrap).collect()
}

fn assert_near(found: &Value, expected: f64, share: f64) {
    let found = found.as_f64().unwrap();
    assert!((found / expected - 1.0).abs() < share, "{found} is not {expected}");
}

#[test]
fn the_guide_goes_from_a_state_to_a_report_and_an_acceptance_test() {
    let scratch = Scratch::new();
    for name in ["examples", "fixtures"] {
        std::os::unix::fs::symlink(format!("{ROOT}/{name}"), scratch.path(name)).unwrap();
    }
    let scripts = GUIDE.split("```").filter_map(|block| block.strip_prefix("sh\n"));
    let run = |script| scratch.run(&format!("PATH=${{FRAMECAST%/*}}:$PATH\n{script}"), 0);
    let printed = String::from_iter(scripts.map(run));
    assert!(printed.contains("On 2 ranks") && printed.contains("That meets"), "{printed}");
    assert_eq!(scratch.json("knot.json")["volume_size"], json!([64, 56, 48]));
    // The saved camera shows all of the volume.
    assert!(scratch.json("knot.json")["active_fraction"].as_f64().unwrap() < 0.9);
    let report = std::fs::read_to_string(scratch.path("report.html")).unwrap();
    assert!(report.contains("ParaView") && report.contains("knot.pvsm") && report.contains("<svg"));
}

#[test]
fn an_interrupted_profile_goes_on_where_it_stopped() {
    let scratch = Scratch::new();
    // It hears the data, the orbit and one count, and then no more.
    scratch.write_program("deaf", "sed -u 3q | pvbatch \"$@\"");
    let measure = format!("{MEASURE} 17x17x17 --nodes 1..3 -o out.json");
    scratch.assert_refused(&format!("{measure} --pvbatch deaf"), "pvbatch ended");
    let saved = scratch.json("out.json.partial")["profile"]["splits"][0].clone();
    let printed = scratch.run(&measure, 0);
    assert!(printed.contains("resuming") && printed.contains("a software device"), "{printed}");
    assert!(!printed.contains("rank 0") && !scratch.path("out.json.partial").exists());

    let profile = scratch.json("out.json");
    assert_eq!(profile["splits"][2], saved);
    assert_eq!(profile["volume_size"], json!([17, 17, 17]));
    assert_eq!(profile["voxel_type"], "float32");
    assert!(profile["device"].as_str().unwrap().contains("llvmpipe"));
    // A unit cube's front face, from its diagonal away, over 60 degrees.
    let side = 1.0 / (3_f64.sqrt() - 0.5) / (2.0 * 30_f64.to_radians().tan());
    assert_near(&profile["active_fraction"], side * side, 0.05);
    let answer = scratch.run("\"$FRAMECAST\" predict --profile out.json --format json", 0);
    assert_eq!(answer.matches("\"renderer\":\"ParaView ").count(), 3, "{answer}");
}

#[test]
fn a_state_keeps_its_view_and_time_and_is_read_only_in_pieces() {
    let scratch = Scratch::new();
    let states = format!("{ROOT}/runtime/cli/tests/paraview/states.py");
    scratch.run(&format!("xvfb-run -a -s -noreset pvbatch --no-mpi '{states}'; mv data moved"), 0);
    let measure = |rest: &str| format!("{MEASURE} --nodes 2 -o out.json {rest}");
    scratch.assert_refused(&measure("volume.pvsm"), "step_0.vti is not there; if it has moved");
    scratch.assert_refused(&measure("outline.pvsm --data-dir moved"), "it shows no volume");
    scratch.run(&measure("volume.pvsm --data-dir moved"), 0);

    let profile = scratch.json("out.json");
    assert_eq!(profile["volume_size"], json!([16, 16, 16]));
    // An opaque face of side 16, from 56 away, over 30 degrees.
    let side = 16.0 / 56.0 / (2.0 * 15_f64.to_radians().tan());
    assert_near(&profile["active_fraction"], side * side, 0.05);
    let zoom = 16.0 * 3_f64.sqrt() * 30_f64.to_radians().tan() / (64.0 * 15_f64.to_radians().tan());
    assert_near(&profile["zoom"], zoom, 1e-4);
    let asked = std::fs::read_to_string(scratch.path("asked.txt")).unwrap();
    let asked = BTreeSet::from_iter(asked.lines());
    assert_eq!(asked, ["1 (0, 16, 0, 16, 0, 8)", "1 (0, 16, 0, 16, 8, 16)"].into());
}

#[test]
fn a_reader_that_does_not_split_is_warned_of_and_any_file_name_is_text() {
    let scratch = Scratch::new();
    let name = "-\"'); raise SystemExit #\\ $(ü).vtk";
    std::fs::copy(format!("{ROOT}/fixtures/volumes/binary.vtk"), scratch.path(name)).unwrap();
    let printed = scratch.run(&format!("{MEASURE} ./*.vtk --nodes 2 -o out.json"), 0);
    assert!(
        printed.contains("all of this data on rank 0") && printed.contains(".vti"),
        "{printed}"
    );
    assert_eq!(scratch.json("out.json")["volume"], name);
}

#[test]
fn real_frames_are_added_to_a_table_and_held_to_a_target() {
    let scratch = Scratch::new();
    let measure = "\"$FRAMECAST\" measure paraview 17x17x17 --image 96x96 --frames 3 -o runs.csv";
    let on_named_display = format!("env -u DISPLAY {measure} --displays $DISPLAY");
    scratch.run(&format!("xvfb-run -a sh -c '{on_named_display}'"), 0);
    let missed = scratch.run(&format!("xvfb-run -a mpirun -np 2 {measure} --target-fps 100000"), 3);
    assert!(missed.contains("On 2 ranks"), "{missed}");

    let runs = runs_in(scratch.path("runs.csv"));
    let shapes = runs.iter().map(|run| ["nodes", "ranks", "origin"].map(|key| run[key].as_str()));
    assert!(shapes.eq([["1", "1", "machine"], ["1", "2", "machine"]]), "{runs:?}");
    let number = |key: &str| runs[1][key].parse::<f64>().unwrap();
    let filled_alone: f64 = runs[0]["active_fraction"].parse().unwrap();
    // The cube fills half of the window from the front, and somewhat less from a corner.
    assert!((0.4..0.52).contains(&filled_alone), "{runs:?}");
    assert_near(&number("active_fraction").into(), filled_alone, 0.05);
    let outside_icet_ms = number("window_ns") * 96.0 * 96.0 / 1e6;
    assert!(
        outside_icet_ms > 0.0 && number("render_slowest_ms") + outside_icet_ms < number("frame_ms")
    );
    assert!(scratch.run("\"$FRAMECAST\" check runs.csv --format json", 0).contains("\"rows\":2"));
}

#[test]
fn what_keeps_paraview_from_starting_has_a_remedy() {
    let scratch = Scratch::new();
    scratch.write_program("stuck", "echo waiting for a licence; exec sleep 60");
    scratch.write_program("broken", "echo No module named paraview >&2; exit 1");
    scratch.assert_refused(&format!("PATH=/nowhere {WITHOUT_DISPLAY}"), "install ParaView");
    for (flags, remedy) in [
        ("", "xvfb-run"),
        ("--pvbatch absent", "bin folder"),
        ("--pvbatch broken", "No module named paraview"),
        ("--pvbatch stuck --timeout 1s", "raise --timeout. It printed:\n  waiting for a licence"),
    ] {
        scratch.assert_refused(&format!("{WITHOUT_DISPLAY} {flags}"), remedy);
    }
    assert!(!scratch.path("out.json").exists());
}
