//! `scripts/testbed` and `scripts/simulate`.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::launch::{PROGRAM, REPOSITORY, Row, Scratch, descendants, number, signal, succeed};

fn testbed(scratch: &Scratch, frames: u32) -> Command {
    let toml = format!(
        "images = ['4000x4000']\nnodes = [1, 2, 4]\nschemes = ['naive']\nframes = {frames}\n\
         [stall]\nmode = 'histogram'\nrender_ms = [5000]\n[testbed]\nlink_gbps = 16"
    );
    scratch.write("sweep.toml", toml);
    // A job in the background inherits an ignored SIGINT, which a terminal's does not.
    let mut command = Command::new("env");
    command.arg("--default-signal=INT").arg(Path::new(REPOSITORY).join("scripts/testbed"));
    command.args(["--nodes", "4", "sweep.toml", "-o", "runs"]);
    command.env("FRAMECAST_RENDER", PROGRAM).current_dir(scratch.path(""));
    command
}

#[test]
#[ignore = "needs network namespaces: scripts/test"]
fn with_namespaces_a_scaled_run_records_full_size_values_and_never_beats_its_link() {
    let scratch = Scratch::new();
    succeed(&mut testbed(&scratch, 3));
    let rows = scratch.rows("runs/runs.csv");
    for (row, nodes) in rows.iter().zip([1.0, 2.0, 4.0]) {
        assert_eq!(
            ["nodes", "width", "link_gbps"].map(|column| number(row, column)),
            [nodes, 4000.0, 16.0]
        );
        assert_eq!(row["origin"], "testbed");
        // Each other node sends 128 MB at 2 GB/s, less the 8% that a link's bucket lets through.
        let least = 5000.0 + 0.92 * 64.0 * (nodes - 1.0);
        assert!(number(row, "frame_ms") >= least, "{row:?}");
    }
    assert_eq!(rows.len(), 3);
}

#[test]
#[ignore = "needs network namespaces: scripts/test"]
fn with_namespaces_real_rendering_is_scaled_too() {
    let scratch = Scratch::new();
    let mut command = testbed(&scratch, 3);
    let toml = "images = ['4000x4000']\nnodes = 2\nschemes = ['naive']\nframes = 3\n\
                [render]\nvolume = 'knot.nrrd'\n[testbed]\nlink_gbps = 16";
    scratch.write("sweep.toml", toml);
    succeed(&mut command);
    let row = &scratch.rows("runs/runs.csv")[0];
    assert_eq!((row["load"].as_str(), number(row, "width")), ("rendered", 4000.0));
    assert!(number(row, "frame_ms") >= number(row, "render_min_ms") + 0.92 * 64.0, "{row:?}");
}

#[test]
#[ignore = "needs network namespaces: scripts/test"]
fn with_namespaces_nothing_is_left_after_an_interrupt_or_a_kill() {
    let host = || {
        ["/proc/net/dev", "/proc/mounts"]
            .map(|file| std::fs::read_to_string(file).unwrap().lines().count())
    };
    for name in ["INT", "KILL"] {
        let (scratch, before) = (Scratch::new(), host());
        let mut script = scratch.start_until(testbed(&scratch, 2000), "runs/sweep.json");
        let processes = descendants(script.id());
        assert!(processes.len() > 4);
        signal(name, script.id());
        assert!(!script.wait().unwrap().success());
        // A network namespace lives as long as a process or a mount holds it.
        let holds_one =
            |process: &u32| std::fs::read_link(format!("/proc/{process}/ns/net")).is_ok();
        let is_gone = (0..600).any(|_| {
            std::thread::sleep(Duration::from_millis(50));
            !processes.iter().any(holds_one)
        });
        assert!(is_gone, "processes outlived {name}");
        assert_eq!(host(), before);
    }
}

/// Binary swap of a megapixel that takes 8 ms on the link, after stalls of 5 ms.
fn swap(more: &str, table: &str) -> String {
    format!(
        "images = ['1000x1000']\nschemes = ['binary-swap']\ngather = false\nframes = 2\n{more}\n\
         [stall]\nmode = 'histogram'\nrender_ms = [5]\n[testbed]\nblend_ns = 1e-6\n{table}"
    )
}

fn script(scratch: &Scratch, name: &str, flags: &str, toml: &str) -> Vec<Row> {
    scratch.write("sweep.toml", toml);
    let mut command = Command::new(Path::new(REPOSITORY).join("scripts").join(name));
    command.args(flags.split_whitespace()).args(["sweep.toml", "-o", "runs"]);
    succeed(command.env("FRAMECAST_RENDER", PROGRAM).current_dir(scratch.path("")));
    scratch.rows("runs/runs.csv")
}

#[test]
#[ignore = "needs network namespaces: scripts/test"]
fn with_namespaces_ranks_share_a_node_and_every_step_waits_for_the_added_latency() {
    let toml = swap("nodes = 2\nranks_per_node = 2", "link_gbps = 8\nlatency_us = 20000");
    let row = &script(&Scratch::new(), "testbed", "--nodes 2 --ranks-per-node 2", &toml)[0];
    assert_eq!(
        ["nodes", "ranks_per_node", "ranks"].map(|column| number(row, column)),
        [2.0, 2.0, 4.0]
    );
    assert!(
        number(row, "latency_us") >= 20_000.0 && number(row, "frame_ms") >= 5.0 + 2.0 * 24.0,
        "{row:?}"
    );
}

#[test]
#[ignore = "needs SimGrid: scripts/test"]
fn with_simgrid_drawn_points_take_the_time_of_the_closed_form() {
    let toml =
        swap("nodes = [2, 16, 64]\nsample = 7", "link_gbps = [0.005, 0.1]\nlatency_us = 100");
    // Each step of so small an image is one message, so no two steps overlap.
    let rows = script(&Scratch::new(), "simulate", "", &toml.replace("1000x1000", "64x48"));
    assert_eq!(rows.len(), 7);
    assert_ne!(rows[0]["link_gbps"], rows[1]["link_gbps"]);
    for row in rows {
        let [nodes, rate, frame] =
            ["nodes", "link_gbps", "frame_ms"].map(|column| number(&row, column));
        // Each step waits for the latency, and for a fifth more.
        let image_ms = 64.0 * 48.0 * 64.0 / rate / 1e6;
        let least = 5.0 + image_ms * (1.0 - 1.0 / nodes) + 0.1 * nodes.log2();
        assert!((least - 1e-3..=least + 0.021 * nodes.log2()).contains(&frame), "{least}: {row:?}");
        assert!(row["origin"] == "simulated" && (0.005..=0.1).contains(&rate));
    }
}

#[test]
#[ignore = "needs SimGrid: scripts/test"]
fn with_simgrid_steps_that_overlap_beat_the_sum_of_their_busiest_links() {
    let toml =
        swap("nodes = 7", "link_gbps = 2\nlatency_us = 1").replace("binary-swap", "2-3-swap");
    let row = &script(&Scratch::new(), "simulate", "", &toml)[0];
    let images = (number(row, "frame_ms") - 5.0) / 32.0;
    // A rank in a group of three takes in 2/3 of an image and then 2/7, while one of two sends 5/14.
    assert!((2.0 / 3.0 + 2.0 / 7.0..2.0 / 3.0 + 5.0 / 14.0).contains(&images), "{images}");
}
