//! `plan`, against plans that are worked out by hand and against `predict`.

use std::time::Duration;

use framecast::{Image, Job, Predictor, Profile, Query, Volume};
use serde_json::{Value, json};

use crate::launch::{json, number, run};
use crate::synthetic::{self, FREE_LINK, candidates, halving};

/// The one line of a plan that misses its target.
fn missed(arguments: &str) -> Value {
    let (code, out, err) = run(&format!("{arguments} --format json"), "");
    assert_eq!(code, 3, "{out}{err}");
    serde_json::from_str(&out).unwrap()
}

#[test]
fn the_slow_frames_and_not_the_mean_must_meet_the_target() {
    let folder = tempfile::tempdir().unwrap();
    let flags = format!("plan --profile {} --network {FREE_LINK}", halving(folder.path()));
    // In 102 ms: 984/n needs 10 nodes, and 1200/n needs 12.
    let plan = &json(&format!("{flags} --target-fps 9.8"), "")[0];
    assert_eq!((&plan["nodes"], &plan["bottleneck"]), (&json!(12), &json!("render")));
    assert!((number(plan, "p95_ms") - 100.0).abs() < 0.01);
    assert_eq!(plan["saturation_nodes"], Value::Null, "every node still helps");
    let (_, text, _) = run(&format!("{flags} --target-fps 9.8"), "");
    assert!(text.lines().next().unwrap().contains("framecast-render 0.1.0 on Test GPU"), "{text}");
}

#[test]
fn a_plan_is_what_a_search_through_predict_finds() {
    let folder = tempfile::tempdir().unwrap();
    let flags = format!("--profile {} --network 1gbe --nodes 1..200", halving(folder.path()));
    let schemes = ["naive", "direct-send", "binary-swap", "2-3-swap", "radix-k"];
    let rows =
        schemes.map(|scheme| json(&format!("predict {flags} --scheme {scheme}"), "")).concat();
    let fewest = |time: &dyn Fn(&Value) -> f64, limit: f64| {
        rows.iter()
            .filter(|row| time(row) <= limit)
            .map(|row| row["nodes"].as_u64())
            .min()
            .flatten()
    };
    let p95 = |row: &Value| number(row, "p95_ms");
    let top = |row: &Value| p95(row) * number(row, "high_ms") / number(row, "predicted_ms");
    let best = rows.iter().map(p95).fold(f64::INFINITY, f64::min);
    for fps in [1.0, 3.0, 5.0] {
        let plan = &json(&format!("plan {flags} --target-fps {fps}"), "")[0];
        assert_eq!(plan["nodes"].as_u64(), fewest(&p95, 1e3 / fps));
        assert_eq!(plan["safe_nodes"].as_u64(), fewest(&top, 1e3 / fps));
        assert_eq!(plan["saturation_nodes"].as_u64(), fewest(&p95, 1.05 * best));
        let same = |row: &&Value| row["nodes"] == plan["nodes"] && row["scheme"] == plan["scheme"];
        for (key, value) in rows.iter().find(same).unwrap().as_object().unwrap() {
            assert_eq!(&plan[key], value, "{key}");
        }
    }
}

#[test]
fn memory_sets_a_floor() {
    let folder = tempfile::tempdir().unwrap();
    let flags = format!("plan --profile {} --target-fps 0.1", halving(folder.path()));
    let nodes = |more: &str| json(&format!("{flags} {more}"), "")[0]["nodes"].clone();
    // 1,024 MiB in nine tenths of 300 are 3.8 bricks.
    assert_eq!(nodes(""), 1);
    assert_eq!(nodes("--gpu-memory 300MiB"), 4);
    assert_eq!(nodes("--gpu-memory 300MiB --voxel-bytes 2"), 8);
    assert_eq!(nodes("--gpu-memory 300MiB --gpus 2"), 2);
    assert_eq!(nodes("--gpu-memory 1GiB --volume 4096x4096x4096"), 72);
    let plan = missed(&format!("{flags} --gpu-memory 300MiB --nodes 1..3"));
    assert_eq!((&plan["nodes"], &plan["memory_floor_nodes"]), (&Value::Null, &json!(4)));
    assert!(plan["changes"][0].as_str().unwrap().contains("on 4 nodes"), "{plan}");
}

#[test]
fn bricks_that_did_not_fit_the_profiled_device_are_not_recommended() {
    let folder = tempfile::tempdir().unwrap();
    let splits = vec![
        json!({"bricks": 2, "render_ms": []}),
        json!({"bricks": 4, "render_ms": [[1, 2, 3, 4]]}),
    ];
    let path = synthetic::write(&folder.path().join("p.json"), splits, json!({}));
    let (code, out, err) = run(&format!("plan --profile {} --target-fps 1", path.display()), "");
    assert!(code == 0 && out.contains("3 nodes meet 1 fps"), "{out}");
    assert!(err.contains("3 nodes") && err.contains("the profile lacks"), "{err}");
}

#[test]
fn each_change_that_a_missed_plan_names_does_reach_the_target() {
    let folder = tempfile::tempdir().unwrap();
    let flags = format!("plan --profile {} --target-fps 7.5", halving(folder.path()));
    // Twice 8 MB take 136 ms at 0.94 Gb/s, which no number of nodes shortens.
    let plan = missed(&format!("{flags} --network 1gbe"));
    assert!(plan["nodes"].is_null() && (5.0..7.5).contains(&number(&plan, "best_fps")), "{plan}");
    let changes = plan["changes"].as_array().unwrap().iter();
    let changes = Vec::from_iter(
        changes.map(|text| text.as_str().unwrap().split(['(', ')']).nth(1).unwrap()),
    );
    assert_eq!(changes[..3], ["--network 10gbe", "--pixel rgba8", "--sparse"]);
    assert!(changes[3].starts_with("--image "), "{changes:?}");
    for change in &changes[..4] {
        let network = if change.starts_with("--network") { "" } else { "--network 1gbe" };
        assert!(json(&format!("{flags} {network} {change}"), "")[0]["nodes"].is_u64());
    }
}

#[test]
fn a_plan_that_misses_by_merging_its_gpus_names_a_rank_for_each() {
    let profile = "../models/profiles/h200/aneurism-4096x4096-512.json";
    let flags = format!("plan --profile {profile} --sparse --nodes 1 --target-fps 30");
    let plan = missed(&format!("{flags} --gpus 8"));
    let change = plan["changes"][0].as_str().unwrap().split(['(', ')']).nth(1).unwrap();
    assert_eq!(change, "--ranks-per-node 8 --gpus 1");
    assert_eq!(json(&format!("{flags} {change}"), "")[0]["nodes"], 1);
}

#[test]
fn candidates_rank_by_verdict_and_cost_and_an_assumed_gpu_keeps_its_readback() {
    let folder = tempfile::tempdir().unwrap();
    let file = "
        [[candidate]]\nname = 'cheap nodes'\nnode_price = 100\nfixed_price = 900
        [[candidate]]\nname = 'slow link'\nnode_price = 1\nnetwork = '1gbe'
        [[candidate]]\nname = 'two GPUs'\nnode_price = 300\ngpus = 2\nprofile = 'gpu.json'
        [[candidate]]\nname = '=faster'\nnode_price = 200\nrender_speedup = 3";
    let (profile, file) = (halving(folder.path()), candidates(folder.path(), file));
    let flags = format!("plan --profile {profile} --network {FREE_LINK} --target-fps 9.8 {file}");
    let plans = json(&flags, "");
    let ranking = plans.iter().map(|plan| json!([plan["candidate"], plan["nodes"], plan["cost"]]));
    // A quarter, and a third of the rest, is half of the time.
    let by_hand = json!([
        ["cheap nodes", 12, 2100],
        ["=faster", 6, 1200],
        ["two GPUs", 6, 1800],
        ["slow link", null, null]
    ]);
    assert_eq!(Value::from_iter(ranking), by_hand);
    // 1,800 buys 9 nodes, and 1200/9 × (1/4 + 3/4/s) is 102.04 ms at s = 1.4554.
    assert!((number(&plans[1], "break_even_speedup") - 1.4554).abs() < 0.005, "{}", plans[1]);
    assert_eq!(plans[1]["break_even_with"], "two GPUs");
    let verdicts = Vec::from_iter(plans.iter().map(|plan| plan["verdict"].as_str().unwrap()));
    assert_eq!(verdicts, ["safe", "unproven", "unproven", "misses"]);
    assert!(plans[1]["warnings"][0].as_str().unwrap().contains("speed-up of 3 is assumed"));
    let (_, text, _) = run(&flags, "");
    assert!(text.lines().nth(1).unwrap().starts_with("12 nodes of cheap nodes meet"), "{text}");
    assert!(text.contains("=faster may be enough, at a cost of 1\u{a0}200, but its GPU"), "{text}");
    assert!(run(&format!("{flags} --format csv"), "").1.contains(",'=faster,"));
}

#[test]
fn the_guides_offers_lead_with_the_safe_one_and_name_the_gamble_second() {
    let profile = "../models/profiles/h200/aneurism-4096x4096-512.json";
    let flags = format!(
        "--candidates ../examples/candidates.toml --profile {profile} --sparse --target-fps 50"
    );
    let plans = json(&format!("plan {flags}"), "");
    let ranking =
        plans.iter().map(|plan| json!([plan["candidate"], plan["safe_cost"], plan["cost"]]));
    // 4 × 39,500 + 14,000; 28 and 4 × 38,000 + 3,000; and 3 × 48,000 + 14,000.
    let by_hand = json!([
        ["InfiniBand", 172_000, 172_000],
        ["Ethernet", 1_067_000, 155_000],
        ["Next GPU", null, 158_000]
    ]);
    assert_eq!(Value::from_iter(ranking), by_hand);
    let folder = tempfile::tempdir().unwrap();
    let report = folder.path().join("r.html");
    assert_eq!(run(&format!("report {flags} -o {}", report.display()), "").0, 0);
    for text in [run(&format!("plan {flags}"), "").1, std::fs::read_to_string(report).unwrap()] {
        let [safe, gamble] = ["172\u{a0}000", "155\u{a0}000"].map(|cost| text.find(cost).unwrap());
        assert!(safe < gamble, "{text}");
    }
}

#[test]
fn a_profile_of_doubles_counts_the_four_bytes_that_a_gpu_holds() {
    let folder = tempfile::tempdir().unwrap();
    let splits = vec![json!({"bricks": 1, "render_ms": [[10.0]]})];
    let doubles = json!({"volume_size": [1024, 1024, 1024], "voxel_bytes": 8, "frames": 1});
    let profile = crate::synthetic::write(&folder.path().join("p.json"), splits, doubles);
    // 4 GiB fit nine tenths of 5 GiB, and 8 would not.
    let flags = format!("plan --profile {} --gpu-memory 5GiB --target-fps 1", profile.display());
    let plan = &json(&flags, "")[0];
    assert_eq!(plan["memory_floor_nodes"], 1);
}

#[test]
fn without_a_recorded_readback_a_speedup_still_leaves_one() {
    let profile = Profile::open(format!("{}/profile-v1.json", crate::launch::FIXTURES)).unwrap();
    let job = Job::from_query(profile.query(1).unwrap()).with_render_speedup(1000.0).unwrap();
    let plan = Predictor::embedded().unwrap().plan(&job, Duration::MAX, [1]).unwrap();
    // The box covers about half of 1024² pixels of 8 bytes, which take 1 ms at 4 GB/s.
    let render = plan.fewest().unwrap().prediction().render();
    assert!((0.8e-3..1.6e-3).contains(&render.as_secs_f64()), "{render:?}");
}

#[test]
fn a_calibrated_cluster_keeps_to_the_scheme_that_it_ran() {
    let plan = &json(
        "plan --profile profile-v1.json --cluster cluster-v1.json --target-fps 1 --nodes 3",
        "",
    )[0];
    assert_eq!((&plan["scheme"], &plan["basis"]), (&json!("binary-swap"), &json!("calibrated")));
    let plan =
        &json("plan --profile profile-v1.json --model thesis --target-fps 1 --nodes 3", "")[0];
    assert_eq!(plan["scheme"], "2-3-swap");
}

#[test]
fn a_bad_candidate_is_refused_with_its_place() {
    let folder = tempfile::tempdir().unwrap();
    let profile = halving(folder.path());
    for (lines, expected) in [
        ("node_prize = 5", "line 3"),
        ("", "missing field `node_price`"),
        ("node_price = -5", "a price is a number"),
        ("node_price = nan", "a price is a number"),
        ("node_price = 12.500", "write it as 12500 or 12.5000"),
        ("node_price = 5\nnetwork = 'wifi'", "line 4"),
        ("node_price = 5\ngpus = 0", "candidate \"a\": gpus must be"),
        ("node_price = 5\ngpu_memory = 24576", "write it as 80GB"),
        ("node_price = 5\nrender_speedup = 0", "candidate \"a\": a render_speedup must be"),
        ("node_price = 5\nprofile = 'none.json'", "none.json"),
        ("node_price = 5\n[[candidate]]\nname = 'a'\nnode_price = 6", "two have that name"),
    ] {
        let file = candidates(folder.path(), &format!("[[candidate]]\nname = 'a'\n{lines}"));
        let (code, out, err) = run(&format!("plan --profile {profile} --target-fps 1 {file}"), "");
        assert!(code == 1 && out.is_empty() && err.contains(expected), "{lines}: {err}");
        assert!(err.contains("candidates.toml"), "{err}");
    }
}

#[test]
fn what_cannot_be_planned_is_refused() {
    for flags in [
        "--target-fps 30",
        "--profile profile-v1.json --target-fps 0",
        "--profile profile-v1.json --target-fps nan",
        "--image 64x64 --nodes 4 --render-ms 1:2:3 --target-fps 30",
    ] {
        assert_eq!(run(&format!("plan {flags}"), "").0, 2, "{flags}");
    }
    let (predictor, image) = (Predictor::embedded().unwrap(), Image::new(64, 64).unwrap());
    let refusal = |job: &Job, nodes: std::ops::Range<u32>| {
        predictor.plan(job, Duration::from_secs(1), nodes).unwrap_err().to_string()
    };
    let unprofiled = Job::new(Volume::new(64, 64, 64).unwrap(), image);
    let stated = Job::from_query(Query::new(image, 4, "1:2:3".parse().unwrap()).unwrap());
    assert!(refusal(&stated, 1..9).contains("one node count"));
    assert!(refusal(&unprofiled, 1..9).contains("calibrated"));
    assert!(refusal(&unprofiled, 1..1).contains("needs node counts"));
    assert!(refusal(&unprofiled, 1..u32::MAX).contains("65,536"));
}

#[test]
fn candidates_are_compared_on_one_job_and_each_on_its_own_gpus() {
    let folder = tempfile::tempdir().unwrap();
    let (fast, slow) = (halving(folder.path()), folder.path().join("slow.json"));
    let runs = "nodes,frame_ms\n1,80000\n2,50000\n4,30000\n8,18000";
    json(
        &format!("calibrate - --image 1000x1000 --volume 1024x1024x1024 -o {}", slow.display()),
        runs,
    );
    let own = "[[candidate]]\nname = \"old\"\nnode_price = 1\ncluster = \"slow.json\"\n";
    let plan = missed(&format!(
        "plan {} --profile {fast} --nodes 1..8 --target-fps 1",
        candidates(folder.path(), own)
    ));
    assert!(number(&plan, "best_fps") < 0.1, "{plan}");

    let one = vec![json!({"bricks": 1, "render_ms": vec![[1.0]; 20]})];
    synthetic::write(&folder.path().join("small.json"), one, json!({"width": 100}));
    let both = ["gpu", "small"].map(|name| {
        format!("[[candidate]]\nname = \"{name}\"\nnode_price = 1\nprofile = \"{name}.json\"\n")
    });
    let (code, _, err) =
        run(&format!("plan {} --target-fps 1", candidates(folder.path(), &both.concat())), "");
    assert!(code == 1 && err.contains("\"small\" is for 100x1000"), "{err}");
}
