//! Several GPUs a rank, against what the renderer did on logical devices.

use crate::launch::{json, number};

/// The pixels that are merged, each of which the manual says to take one and a half blends.
fn merged_pixels(image: &str, gpus: u32) -> f64 {
    let query = format!("image,nodes,render_ms,blend_ns,gpus\n{image},1,5,1,{gpus}");
    1e6 * number(&json("predict -", query)[0], "composite_ms") / 1.5
}

#[test]
fn each_further_gpu_merges_the_ranks_footprint() {
    // The shader's own count of pixels, for a volume that is nearly a cube.
    for (image, footprint) in [("1024x1024", 552_512.0), ("1920x1080", 619_648.0)] {
        for gpus in [2, 8] {
            let ratio = merged_pixels(image, gpus) / (f64::from(gpus - 1) * footprint);
            assert!((0.85..1.15).contains(&ratio), "{image}, {gpus} GPUs: {ratio}");
        }
    }
}

#[test]
fn more_ranks_have_less_to_merge() {
    let merge_ms = |nodes: u32| {
        let flags = format!("predict --image 4k --nodes {nodes} --render-ms 1:2:3 --gpus");
        let [one, two] = [1, 2].map(|gpus| json(&format!("{flags} {gpus}"), "").remove(0));
        number(&two, "composite_ms") - number(&one, "composite_ms")
    };
    // A brick of 64 has a quarter of the side. Perspective enlarges the nearest up to twofold.
    assert!((1.0 / 16.0..1.0 / 8.0).contains(&(merge_ms(64) / merge_ms(1))));
}

#[test]
fn a_sweeps_render_times_hold_the_merge_so_it_is_not_added_again() {
    let rows = "image,nodes,render_mean_ms,gpus,load\n4k,1,5,4,rendered\n4k,1,5,4,histogram";
    let frames = Vec::from_iter(json("predict -", rows).iter().map(|r| number(r, "predicted_ms")));
    assert!(frames[0] == 5.0 && frames[1] > 6.0, "{frames:?}");
}
