//! What a profile rendered, beyond its sizes.

/// The data that a [`Profile`](super::Profile) rendered, and how it was looked at.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    pub(super) data: String,
    pub(super) transfer: String,
    pub(super) zoom: f64,
    pub(super) step: f64,
    pub(super) skips: bool,
    pub(super) camera_path: Option<String>,
}

impl Scene {
    /// The name of the volume's file, without its folder.
    pub fn data(&self) -> &str {
        &self.data
    }

    /// The transfer function's name, followed by any digest of its file, preset, range and fill
    /// value, as in `looks.json (1f0c33ab), preset Bone, range 0:900, fill none`.
    pub fn transfer(&self) -> &str {
        &self.transfer
    }

    /// The orbit's zoom.
    pub fn zoom(&self) -> f64 {
        self.zoom
    }

    /// The name of the file whose cameras were used in place of the orbit, followed by its
    /// digest, as in `film.csv (1f0c33ab)`.
    pub fn camera_path(&self) -> Option<&str> {
        self.camera_path.as_deref()
    }

    /// Voxels between samples.
    pub fn step(&self) -> f64 {
        self.step
    }

    /// Whether framecast-render's rays passed over empty space.
    pub fn skips_empty_space(&self) -> bool {
        self.skips
    }
}
