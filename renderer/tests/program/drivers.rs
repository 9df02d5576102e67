//! Devices that are lost, full or slow, through the stand-in loader of `vulkan.c`.

use std::process::Command;

use crate::launch::{Scratch, fail, number, succeed};

const RENDER: &str = "render knot.nrrd --image 40x30 -o knot.png";

/// A folder with the stand-in in it.
struct Driver(Scratch);

impl Driver {
    fn new() -> Self {
        let scratch = Scratch::new();
        let real = succeed(Command::new("cc").arg("-print-file-name=libvulkan.so.1"));
        scratch.write("vulkan.c", include_str!("vulkan.c"));
        let mut compile = Command::new("cc");
        compile.args("-shared -fPIC vulkan.c -o libvulkan.so.1 -ldl".split(' '));
        compile.arg(format!("-DREAL_LOADER={:?}", real.trim()));
        succeed(compile.current_dir(scratch.path("")));
        Self(scratch)
    }

    /// `faults` are the stand-in's variables, as in `LOSE_AT_WAIT=1`.
    fn command(&self, ranks: u32, faults: &str, arguments: &str) -> Command {
        let mut command = self.0.command_in(ranks, faults, arguments);
        command.env("LD_LIBRARY_PATH", self.0.path(""));
        command
    }
}

#[test]
fn a_device_that_is_lost_in_an_upload_or_a_frame_is_said_to_be() {
    let driver = Driver::new();
    let lose = |ranks: u32, fault: &str, arguments: &str| {
        let printed = fail(&mut driver.command(ranks, fault, arguments));
        assert!(printed.contains(") was lost") && !printed.contains("panicked"), "{printed}");
    };
    // The voxels are uploaded first, and the frame is drawn last.
    succeed(&mut driver.command(
        0,
        "GROUPS_FILE=groups",
        "render knot.nrrd --image 40x30 -o whole.png",
    ));
    let last = std::fs::read_to_string(driver.0.path("groups")).unwrap().lines().count();
    for at in 1..=last {
        lose(0, &format!("LOSE_AT_WAIT={at}"), RENDER);
        lose(0, &format!("LOSE_AT_SUBMIT={at}"), RENDER);
    }
    for at in [1, last] {
        lose(3, &format!("FAULTY_RANK=1 LOSE_AT_WAIT={at}"), RENDER);
    }
    // The other GPU's submission is under way then.
    lose(0, &format!("LOSE_AT_WAIT={}", 2 * last - 1), &format!("{RENDER} --gpus 2"));
    lose(0, "LOSE_AT_WAIT=20", "profile knot.nrrd --image 40x30 --nodes 1 -o knot.json");
    assert!(!driver.0.path("knot.png").exists() && !driver.0.path("knot.json").exists());
}

#[test]
fn every_allocation_that_fails_is_a_clear_error() {
    let driver = Driver::new();
    let mut failures = 0;
    for at in 1.. {
        let output = driver.command(0, &format!("FAIL_ALLOCATION={at}"), RENDER).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stderr);
        if output.status.success() {
            break;
        }
        assert!(output.status.code() == Some(1) && printed.contains("out of memory"), "{printed}");
        failures += 1;
    }
    assert!(failures >= 5, "three buffers and two textures, but {failures} allocations");
    // The device could not take the picture's memory then, so the CPU has copied the pixels.
    let copied = driver.0.picture("knot.png");
    succeed(&mut driver.command(0, "", RENDER));
    assert!(copied == driver.0.picture("knot.png") && copied.iter().any(|channel| *channel > 100));
}

#[test]
fn a_brick_must_fit_the_memory_that_is_free() {
    let driver = Driver::new();
    // The knot has 168 KiB.
    let printed = fail(&mut driver.command(0, "FREE_KIB=160", RENDER));
    assert!(printed.contains("does not fit") && printed.contains("MiB free"), "{printed}");
    succeed(&mut driver.command(2, "FREE_KIB=160", RENDER));
    succeed(&mut driver.command(0, "FREE_KIB=200", RENDER));
}

#[test]
fn only_long_rays_are_drawn_in_more_submissions() {
    let driver = Driver::new();
    driver.0.write("slab_100x100x20_uint8.raw", [200; 200_000]);
    let render = "render slab_100x100x20_uint8.raw --zoom 20 --image 400x20 --metrics m.csv";
    for (step, submissions) in [(1.0, 1..=1), (0.01, 4..=8)] {
        let log = format!("groups-{step}");
        succeed(&mut driver.command(
            0,
            &format!("GROUPS_FILE={log}"),
            &format!("{render} --step {step}"),
        ));
        let text = std::fs::read_to_string(driver.0.path(&log)).unwrap();
        let rays = text.lines().map(|line| 64.0 * line.parse::<f64>().unwrap());
        let rays: Vec<f64> = rays.filter(|rays| *rays > 0.0).collect();
        // Two of the three frames are warm-ups. The slab's diagonal is 143 voxels.
        assert!(submissions.contains(&(rays.len() / 3)), "{rays:?}");
        assert!(rays.iter().all(|rays| rays * 143.0 / step < 4e7), "{rays:?}");
    }
}

/// Checks one frame's phases, by rank. The stalled rank drew for at least `STALL_MS`.
fn check_waits(phases_ms: &[[f64; 6]], stalled: usize, place: &str) {
    let slowest_ms = phases_ms[stalled][0];
    assert!(slowest_ms >= STALL_MS, "{place}: {phases_ms:?}");
    for phases @ [render, readback, wait, ..] in phases_ms {
        // A rank that only sends a little may be through before the stalled one.
        let idle_ms = phases.iter().sum::<f64>().min(slowest_ms) - render - readback;
        assert!(
            *wait >= idle_ms - STALL_MS / 2.0,
            "{place}, rank {stalled} stalled: {phases_ms:?}"
        );
    }
    assert!(stalled == 0 || phases_ms[0][2] > 0.0, "{place}: {phases_ms:?}");
}

const STALL_MS: f64 = 150.0;

#[test]
fn waiting_for_any_stalled_rank_is_wait_in_every_scheme() {
    let driver = Driver::new();
    let schemes = ["naive", "direct-send", "binary-swap", "2-3-swap", "radix-k"];
    let cases = [(3, 0, false), (3, 1, true), (3, 2, false), (6, 4, false)];
    for (ranks, stalled, sparse) in cases {
        let sweep = format!(
            "images = ['96x96']\nnodes = {ranks}\nschemes = {schemes:?}\nsparse = {sparse}\n\
             frames = 1\n[render]\nvolume = 'knot.nrrd'"
        );
        driver.0.write("sweep.toml", sweep);
        let runs = format!("runs-{ranks}-{stalled}");
        let fault = format!("FAULTY_RANK={stalled} STALL_MS={STALL_MS}");
        succeed(&mut driver.command(ranks, &fault, &format!("sweep sweep.toml -o {runs}")));
        for (point, scheme) in schemes.iter().enumerate() {
            let frame = &driver.0.json(&format!("{runs}/points/{point:05}.json"))["frames"][0];
            let phases_ms: Vec<[f64; 6]> =
                serde_json::from_value(frame["phases_ms"].clone()).unwrap();
            check_waits(&phases_ms, stalled, scheme);
        }
    }
}

#[test]
fn the_metrics_of_binary_swap_on_three_ranks_book_a_stall_as_wait() {
    let driver = Driver::new();
    for stalled in 0..3 {
        let fault = format!("FAULTY_RANK={stalled} STALL_MS={STALL_MS}");
        let render = "render knot.nrrd --image 96x96 --scheme binary-swap --metrics m.csv";
        succeed(&mut driver.command(3, &fault, render));
        let columns =
            ["render_ms", "readback_ms", "wait_ms", "exchange_ms", "blend_ms", "gather_ms"];
        let rows = driver.0.rows("m.csv");
        let phases_ms: Vec<_> =
            rows.iter().map(|row| columns.map(|name| number(row, name))).collect();
        check_waits(&phases_ms, stalled, "--metrics");
    }
}
