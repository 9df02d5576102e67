//! Profiles whose plans can be worked out by hand.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

/// A link on which an image takes no time.
pub const FREE_LINK: &str = "0us,1000000Gb/s";

/// A profile with these `splits`, and with `changes` to its other keys.
pub fn write(path: &Path, splits: Vec<Value>, changes: Value) -> PathBuf {
    let mut profile = json!({
        "format": "framecast-profile", "format_version": 1, "renderer": "framecast-render 0.1.0",
        "device": "Test GPU", "software_device": false, "volume": "test.nrrd",
        "volume_size": [1024, 1024, 1024], "spacing": [1, 1, 1], "voxel_bytes": 1,
        "width": 1000, "height": 1000, "pixel_bytes": 8, "transfer": "default", "zoom": 1,
        "step": 1, "frames": 20, "active_fraction": 0.1, "blend_ns": 0, "splits": splits,
    });
    profile.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    std::fs::write(path, profile.to_string()).unwrap();
    path.to_owned()
}

/// 1 to 32 bricks of n that take 960/n ms, but 1200/n in a tenth of the frames. Blending is free.
///
/// A quarter of the mean time, 984/n, is readback.
pub fn halving(folder: &Path) -> String {
    let split = |bricks: usize| {
        let frame = |frame| vec![if frame < 2 { 1200.0 } else { 960.0 } / bricks as f64; bricks];
        let frames = Vec::from_iter((0..20).map(frame));
        json!({"bricks": bricks, "render_ms": frames, "readback_ms": 246.0 / bricks as f64})
    };
    let path = write(&folder.join("gpu.json"), (1..=32).map(split).collect(), json!({}));
    path.display().to_string()
}

/// Writes a candidates file, and returns the flags that name it.
pub fn candidates(folder: &Path, text: &str) -> String {
    let path = folder.join("candidates.toml");
    std::fs::write(&path, text).unwrap();
    format!("--candidates {}", path.display())
}
