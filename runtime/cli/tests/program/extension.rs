//! A profile at sizes, shapes, types and counts that it lacks.

use framecast::{Image, Network, Prediction, Predictor, Profile, Query, Volume};
use framecast_core::time::millis;
use serde_json::json;

use crate::launch::{FIXTURES, json, number};
use crate::synthetic;

const H200: &str = "../models/profiles/h200/aneurism-4096x4096-512.json";

/// Seeded draws.
struct Draws(u64);

impl Draws {
    fn pick<T: Copy>(&mut self, values: &[T]) -> T {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        values[(self.0 >> 33) as usize % values.len()]
    }
}

/// Doublings from a profile, by what is doubled. Negative ones halve.
#[derive(Clone, Copy, Debug, Default)]
struct Steps {
    image: [i32; 2],
    volume: [i32; 3],
    voxel_bytes: i32,
    nodes: i32,
}

fn doubled(value: u32, times: i32) -> u32 {
    (f64::from(value) * f64::from(times).exp2()) as u32
}

impl Steps {
    fn query(self, profile: &Profile, nodes: u32) -> Query {
        let (image, volume) = (profile.image(), profile.volume().unwrap());
        let [width, height] = [0, 1].map(|axis| doubled(image.size()[axis], self.image[axis]));
        let [x, y, z] = [0, 1, 2].map(|axis| doubled(volume.size()[axis], self.volume[axis]));
        let bytes = doubled(volume.voxel_bytes(), self.voxel_bytes);
        let query = profile.query(doubled(nodes, self.nodes)).unwrap();
        let query = query.with_image(Image::new(width, height).unwrap());
        query.with_volume(Volume::new(x, y, z).unwrap().with_voxel_bytes(bytes).unwrap())
    }
}

fn relative_width(prediction: &Prediction) -> f64 {
    millis(prediction.high() - prediction.low()) / millis(prediction.mean())
}

#[test]
fn the_interval_never_narrows_with_the_distance() {
    let files = [
        H200,
        "../models/profiles/h200/aneurism-1024x1024-512.json",
        "../models/profiles/knot.json",
    ];
    let profiles = files.map(|file| Profile::open(format!("{FIXTURES}/{file}")).unwrap());
    let (predictor, mut draws) = (Predictor::embedded().unwrap(), Draws(16));
    for _ in 0..150 {
        let profile = draws.pick(&profiles.each_ref());
        let network = draws.pick(&[Network::GBE_1, Network::GBE_10, Network::EDR]);
        let is_sparse = draws.pick(&[false, true]);
        let most = profile.brick_counts().pop().unwrap();
        let nodes = draws.pick(&[1, 4, 8, most, most]);
        // Each walk keeps to one direction along each axis, so every step leads further away.
        let image_step = draws.pick(&[[1, 1], [-1, -1], [1, 0], [0, -1]]);
        let volume_step = draws.pick(&[[1, 1, 1], [-1, -1, -1], [1, 1, -1], [0, 0, 1], [0, -1, 0]]);
        let mut steps = Steps::default();
        let mut before = 0.0;
        for _ in 0..4 {
            let query = steps.query(profile, nodes).with_network(network).with_sparse(is_sparse);
            let width = relative_width(&predictor.predict(&query).unwrap());
            let place = format!(
                "{steps:?} from {nodes} nodes of {}, {network}, {is_sparse}",
                profile.image()
            );
            assert!(width >= before, "{before} narrows to {width} at {place}");
            before = width;
            match draws.pick(&["image", "volume", "type", "nodes"]) {
                "image" => steps.image = [0, 1].map(|axis| steps.image[axis] + image_step[axis]),
                "type" if steps.voxel_bytes < 2 => steps.voxel_bytes += 1,
                "nodes" if nodes == most => steps.nodes += 1,
                _ => steps.volume = [0, 1, 2].map(|axis| steps.volume[axis] + volume_step[axis]),
            }
        }
    }
}

#[test]
fn a_flat_volumes_interval_holds_both_cubic_voxels_and_thick_slices() {
    let folder = tempfile::tempdir().unwrap();
    // The mean slowest bricks of 64³ voxels on a software device.
    let split =
        |(bricks, ms): (usize, f64)| json!({"bricks": bricks, "render_ms": [vec![ms; bricks]]});
    let splits = [(1, 7.27), (2, 4.78), (4, 2.40), (8, 1.55), (16, 0.98)].map(split);
    let cube = json!({"volume_size": [64, 64, 64], "width": 160, "height": 160});
    let path = synthetic::write(&folder.path().join("p.json"), splits.into(), cube);
    // What it measured for cubic voxels, and for a cube of thick slices.
    for (volume, measured_ms) in [("256x256x16", 3.26), ("128x128x16", 13.49)] {
        let flags = format!("predict --profile {} --nodes 1 --volume {volume}", path.display());
        let answer = &json(&flags, "")[0];
        let interval = number(answer, "low_ms")..number(answer, "high_ms");
        assert!(interval.contains(&measured_ms), "{volume}: {interval:?}");
    }
}

#[test]
fn a_known_gpu_renders_no_faster_than_its_memory_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let render_ms = |device: &str| {
        let splits = vec![json!({"bricks": 1, "render_ms": [[1.0]], "readback_ms": 0.9})];
        let sizes = json!({"device": device, "width": 4000, "height": 4000});
        let path = synthetic::write(&folder.path().join("p.json"), splits, sizes);
        let job = "--nodes 1 --volume 3000x3000x3000 --voxel-bytes 4";
        number(&json(&format!("predict --profile {} {job}", path.display()), "")[0], "render_ms")
    };
    // 108 GB at 4,800 GB/s.
    assert!((render_ms("NVIDIA H200") - 22.5).abs() < 0.01);
    assert!(render_ms("Test GPU") < 3.0);
    // That profile reads 1.07 GB in 1 ms, so at 864 GB/s its rays must stop early.
    assert!((render_ms("NVIDIA L40S") - 108.0 / 1.0737).abs() < 0.1);
}

#[test]
fn a_larger_voxel_may_take_a_gpu_no_longer_or_as_much_longer() {
    let folder = tempfile::tempdir().unwrap();
    let splits = vec![json!({"bricks": 1, "render_ms": [[10.0]], "readback_ms": 0})];
    let path = synthetic::write(&folder.path().join("p.json"), splits, json!({}));
    let floats = &json(&format!("predict --profile {} --voxel-bytes 4", path.display()), "")[0];
    assert!((number(floats, "render_ms") - 20.0).abs() < 0.01, "{floats}");
    assert!(number(floats, "low_ms") < 10.0 && number(floats, "high_ms") > 40.0, "{floats}");

    // Imported timings have no type, so theirs is whichever is stated.
    let splits = vec![json!({"bricks": 1, "render_ms": [[10.0]]})];
    synthetic::write(&path, splits, json!({"volume": ""}));
    let floats = &json(&format!("predict --profile {} --voxel-bytes 4", path.display()), "")[0];
    assert_eq!(floats["render_ms"], 10);
}

#[test]
fn a_profile_that_skips_empty_space_is_safe_only_within_its_counts_and_at_its_size() {
    let folder = tempfile::tempdir().unwrap();
    let verdict = |skip: bool, job: &str| {
        let split = |bricks: usize| json!({"bricks": bricks, "render_ms": [vec![10.0; bricks]]});
        let path = folder.path().join("gpu.json");
        synthetic::write(&path, [2, 4, 8].map(split).into(), json!({"skip": skip}));
        let plan = format!("plan --profile {} --network edr --target-fps 1 {job}", path.display());
        json(&plan, "")[0]["verdict"].clone()
    };
    assert_eq!(verdict(true, "--nodes 6"), "safe");
    for job in ["--nodes 12", "--nodes 4 --image 1400x1400", "--nodes 4 --volume 1200x1200x1200"] {
        assert_eq!([verdict(false, job), verdict(true, job)], ["safe", "unproven"], "{job}");
    }
}

#[test]
fn a_skipping_profiles_interval_reaches_a_subject_that_a_further_split_leaves_nearly_whole() {
    let folder = tempfile::tempdir().unwrap();
    let high_ms = |skip: bool| {
        let split =
            |bricks: usize| json!({"bricks": bricks, "render_ms": [vec![80 / bricks; bricks]]});
        let path = folder.path().join("gpu.json");
        synthetic::write(&path, [2, 4, 8].map(split).into(), json!({"skip": skip}));
        let link = synthetic::FREE_LINK;
        let predict = format!("predict --profile {} --network {link} --nodes 16", path.display());
        json(&predict, "")[0]["high_ms"].as_f64().unwrap()
    };
    // Each of eight bricks takes 10 ms, of which one half may have four fifths.
    assert!(high_ms(false) < 8.0 && high_ms(true) > 8.0);
}
