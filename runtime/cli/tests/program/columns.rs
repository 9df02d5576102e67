//! Flags as columns, and answers as queries.

use serde_json::Value;

use crate::launch::{json, run};

const RESULTS: [&str; 7] =
    ["predicted_ms", "render_ms", "composite_ms", "p95_ms", "low_ms", "high_ms", "bottleneck"];

fn results(answers: &[Value]) -> Vec<[Value; RESULTS.len()]> {
    answers.iter().map(|answer| RESULTS.map(|key| answer[key].clone())).collect()
}

#[test]
fn every_flag_that_sets_a_query_has_a_column_of_its_name() {
    let base = [("image", "4k"), ("nodes", "6"), ("render_ms", "20:35:60")];
    let plain = results(&json("predict --image 3840x2160 --nodes 6 --render-ms 20:35:60", ""));
    for settings in [
        &[("network", "10gbe")][..],
        &[("network", "25us,16Gb/s")],
        &[("scheme", "naive")],
        &[("pixel", "rgba8")],
        &[("sparse", "true"), ("volume", "512x64x64")],
        &[("no_gather", "true")],
        &[("gather", "true"), ("dense", "true"), ("gpus", "2")],
        &[("ranks_per_node", "4"), ("memory_gbps", "5")],
        &[("renderer", "ParaView")],
    ] {
        let cells = || base.iter().chain(settings);
        let flag = |(name, value): &(&str, &str)| {
            format!(" --{} {}", name.replace('_', "-"), value.replace("true", ""))
        };
        let by_flags = json(&format!("predict{}", String::from_iter(cells().map(flag))), "");
        let row = Value::from_iter(cells().copied());
        assert_eq!(results(&json("predict -", row.to_string())), results(&by_flags), "{row}");
        assert_ne!(results(&by_flags), plain, "{row}");
    }
}

#[test]
fn a_shorthand_is_refused_if_it_is_mistyped_or_contradicts_its_column() {
    for (columns, cells, column) in [
        ("network", "10gb", "network"),
        ("volume", "512x512", "volume"),
        ("dense,sparse", "true,true", "dense"),
        ("pixel,pixel_bytes", "rgba8,8", "pixel"),
        ("network,latency_us,link_gbps", "1gbe,1,100", "network"),
        ("network,latency_us,link_gbps", "100gbe,1,100", "network"),
        ("render_slowest_p95_ms", "9", "render_slowest_p95_ms"),
        ("render_slowest_ms,render_slowest_p95_ms", "6,1e30", "render_slowest_p95_ms"),
        ("render_slowest_ms,render_log_uncertainty", "6,1000", "render_log_uncertainty"),
    ] {
        let (code, _, err) =
            run("predict -", format!("image,nodes,render_ms,{columns}\n4k,2,5,{cells}"));
        assert!(code == 1 && err.contains(&format!("line 2, column {column:?}")), "{err}");
    }
    let named = "image,nodes,render_ms,volume,network,link_gbps\n4k,2,5,head.nrrd,our fabric,40";
    let answer = &json("predict -", named)[0];
    assert_eq!((&answer["volume"], &answer["link_gbps"]), (&"head.nrrd".into(), &40.into()));
    let measured = "image,nodes,render_ms,network,link_gbps,frame_ms\n4k,2,5,edr,97,30";
    assert_eq!(json("predict -", measured)[0]["link_gbps"], 97);
    let twice = "image,nodes,render_ms,render_mean_ms\n4k,2,20:35:60,35";
    assert!(run("predict -", twice).2.contains("remove one of them"));
}

#[test]
fn a_mended_row_loses_its_error_and_a_users_own_column_of_that_name_stays() {
    let mended = "image,nodes,render_mean_ms,predicted_ms,error\n4k,2,5,,it has no value";
    assert!(json("predict -", mended)[0]["error"].is_null());
    assert_eq!(json("predict -", "image,nodes,render_ms,error\n4k,2,5,small")[0]["error"], "small");
}

#[test]
fn an_answer_that_is_read_again_gives_the_same_answer() {
    let h200 = "--profile ../models/profiles/h200/aneurism-4096x4096-512.json";
    let example = "--cluster ../examples/cluster.json";
    // The second flags are those that are given again.
    for (first, again) in [
        ("--image 4k --nodes 16 --render-ms 20:35:60".to_owned(), ""),
        ("--image 4k --nodes 16 --render-ms 35 --ranks-per-node 3 --sparse".to_owned(), ""),
        ("--image 4k --nodes 9 --render-ms 20:35:60 --renderer ParaView".to_owned(), ""),
        (format!("{h200} --sparse --network 25gbe"), ""),
        (
            format!(
                "{h200} --nodes 3,100 --image 1080p --volume 900x900x300 --sparse --pixel rgba8"
            ),
            "",
        ),
        ("--profile profile-v1.json --model thesis".to_owned(), "--model thesis"),
        (format!("{h200} {example}"), example),
        (format!("{example} --image 4k --volume 512x512x512 --nodes 1..9"), example),
    ] {
        let expected = results(&json(&format!("predict {first}"), ""));
        for format in ["csv", "json"] {
            let (_, answers, _) = run(&format!("predict {first} --format {format}"), "");
            let found = results(&json(&format!("predict - {again}"), answers));
            assert_eq!(found, expected, "{first}, as {format}");
        }
    }
}

#[test]
fn uncertain_times_without_their_profile_are_not_said_to_be_extended() {
    let row = "image,nodes,render_ms,render_slowest_ms,render_log_uncertainty\n4k,4,2:3:6,5,0.1";
    let (code, _, said) = run("predict -", row);
    assert_eq!(code, 0, "{said}");
    assert!(said.contains("render_log_uncertainty") && !said.contains("extended"), "{said}");
}
