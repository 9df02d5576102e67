//! Metrics, traces and `doctor`.

use crate::launch::{Scratch, number};

#[test]
fn counters_count_what_the_geometry_says_on_one_rank_and_on_five() {
    let scratch = Scratch::new();
    scratch.write("slab_100x100x20_uint8.raw", [200; 200_000]);
    for ranks in [0, 5] {
        // The one ray of a one-pixel image crosses 20 voxels, and fog never stops it.
        scratch.run(ranks, "render slab_100x100x20_uint8.raw --transfer fog --image 1x1 --step 0.5 --metrics m.csv");
        let rows = scratch.rows("m.csv");
        let total = |column: &str| rows.iter().map(|row| number(row, column)).sum::<f64>();
        assert_eq!((total("samples"), total("early_stops")), (40.0, 0.0));
    }
    // The default function absorbs 70% a voxel here, and 0.3⁶ is the first power below 0.5/255.
    scratch.run(0, "render slab_100x100x20_uint8.raw --image 1x1 --metrics m.csv");
    let row = &scratch.rows("m.csv")[0];
    assert_eq!(
        ["rays", "samples", "early_stops"].map(|column| number(row, column)),
        [1.0, 6.0, 1.0]
    );
    assert!(number(row, "gpu_cast_ms") > 0.0 && number(row, "gpu_invocations") >= 1.0);
}

#[test]
fn a_ray_skips_the_space_between_two_thin_walls() {
    let scratch = Scratch::new();
    let wall = |z: usize| [if (2..398).contains(&z) { 0 } else { 40 }; 64];
    scratch.write("walls_8x8x400_uint8.raw", (0..400).flat_map(wall).collect::<Vec<u8>>());
    let samples = |flag: &str| {
        let render = "render walls_8x8x400_uint8.raw --range 0:255 --image 1x1 --metrics m.csv";
        scratch.run(0, &format!("{render} {flag}"));
        number(&scratch.rows("m.csv")[0], "samples")
    };
    assert_eq!(samples("--no-skip"), 400.0);
    assert!((4.0..=40.0).contains(&samples("")));
}

#[test]
fn a_trace_has_every_phase_of_every_rank_and_agrees_with_the_table() {
    let scratch = Scratch::new();
    scratch.run(3, "render knot.nrrd --image 80x60 --frames 4 --metrics m.csv --trace t.json");
    let (rows, trace) = (scratch.rows("m.csv"), scratch.json("t.json"));
    assert_eq!(rows.len(), 12);
    for row in &rows {
        for phase in ["render", "readback", "wait", "exchange", "blend", "gather"] {
            let events = trace["traceEvents"].as_array().unwrap().iter().filter(|event| {
                event["name"] == phase
                    && event["tid"] == number(row, "rank")
                    && event["args"]["frame"] == number(row, "frame")
            });
            let traced_ms = events.map(|event| event["dur"].as_f64().unwrap() / 1e3).sum::<f64>();
            let listed_ms = number(row, &format!("{phase}_ms"));
            assert!(
                (traced_ms - listed_ms).abs() <= 1e-4 * listed_ms && listed_ms > 0.0,
                "{phase}: {row:?}"
            );
        }
    }
    scratch.run(3, "render knot.nrrd --image 80x60 --no-gather --metrics m.csv");
    assert!(scratch.rows("m.csv").iter().all(|row| number(row, "gather_ms") == 0.0));
}

#[test]
fn doctor_reports_each_rank_and_the_link() {
    let printed = Scratch::new().run(2, "doctor --device 0 --format json");
    let report: serde_json::Value = serde_json::from_str(printed.lines().next().unwrap()).unwrap();
    assert!(report["mpi"].as_str().unwrap().contains("MPI"));
    assert_eq!(report["ranks"][1]["uses"][0], 0);
    assert!(report["ranks"][1]["devices"][0]["image_side"].as_u64().unwrap() >= 256);
    assert!(
        ["latency_us", "link_gbps", "blend_ns"]
            .iter()
            .all(|key| report[key].as_f64().unwrap() > 0.0)
    );
    let advice = report["advice"].to_string();
    assert!(advice.contains("is shared by 2") && advice.contains("one machine"), "{advice}");
}

#[test]
fn without_a_driver_doctor_says_what_to_install() {
    let scratch = Scratch::new();
    let output = scratch
        .command(0, "doctor")
        .envs(["VK_ICD_FILENAMES", "VK_DRIVER_FILES"].map(|key| (key, scratch.path("none.json"))))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("mesa-vulkan-drivers"));
}
