use std::path::Path;
use std::sync::Arc;

use crate::internal::local::View;
use crate::internal::measured::Measured;
use crate::internal::profile_file::{ProfileFile, Split};
use crate::internal::{frames, setup::renderer_name};
use crate::query::Times;
use crate::{Image, Load, Query, Result, Volume};

/// The brick times that `framecast-render profile` measured on one machine. Clones share them.
///
/// ```
/// # #[cfg(feature = "onnx")] {
/// # std::env::set_current_dir("../fixtures").unwrap();
/// let profile = framecast::Profile::open("profile-v1.json")?;
/// let frame = framecast::Predictor::embedded()?.predict(&profile.query(2)?)?;
/// assert_eq!(Some(frame.load()), profile.load(2));
/// # }
/// # Ok::<(), framecast::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Profile {
    pub(crate) measured: Arc<Measured>,
    renderer: String,
}

impl Profile {
    /// Reads a profile of up to 512 MiB.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = ProfileFile::open(path.as_ref())?;
        let subject = &file.subject;
        let load = |split: &Split| {
            let timed = Some(&split.render_ms).filter(|times| !times.is_empty());
            Ok((split.bricks, timed.map(|times| frames::load(times)).transpose()?))
        };
        // An unknown volume is taken to be a cube. Only its shape matters.
        let (size, spacing) = (subject.volume_size.unwrap_or([1024; 3]), subject.spacing);
        let measured = Measured {
            view: View {
                extent: std::array::from_fn(|axis| f64::from(size[axis]) * spacing[axis]),
                step: subject.step * spacing.into_iter().fold(f64::INFINITY, f64::min),
                zoom: subject.zoom,
                image: file.image()?,
            },
            volume: file.volume()?,
            renderer: renderer_name(&subject.renderer),
            device: subject.device.clone(),
            software_device: subject.software_device,
            setup: file.setup(),
            loads: file.splits.iter().map(load).collect::<Result<_>>()?,
            readback_ms: (file.splits.iter())
                .filter_map(|split| Some((split.bricks, split.readback_ms?)))
                .collect(),
            speedup: 1.0,
            trend: Default::default(),
        };
        Ok(Self { measured: Arc::new(measured), renderer: file.subject.renderer })
    }

    /// The size that was rendered.
    pub fn image(&self) -> Image {
        self.measured.view.image
    }

    /// The volume that was rendered. Imported timings may not say.
    pub fn volume(&self) -> Option<Volume> {
        self.measured.volume
    }

    /// The numbers of bricks that have times. With one GPU a node, these are node counts.
    pub fn brick_counts(&self) -> Vec<u32> {
        let timed = self.measured.loads.iter().filter(|(_, load)| load.is_some());
        timed.map(|(bricks, _)| *bricks).collect()
    }

    /// The load with this many bricks, with each frame's real slowest, if it was measured.
    pub fn load(&self, bricks: u32) -> Option<&Load> {
        self.measured.loads.get(&bricks)?.as_ref()
    }

    /// The query for this many nodes, whose GPUs are like the profiled one.
    ///
    /// If the profile lacks the query's number of bricks, its times are extended, with a warning.
    pub fn query(&self, nodes: u32) -> Result<Query> {
        Query::with_times(self.image(), nodes, Times::Profiled(self.measured.clone()))
    }

    /// Name and version of the renderer.
    pub fn renderer(&self) -> &str {
        &self.renderer
    }

    /// The name of the device that rendered.
    pub fn device(&self) -> &str {
        &self.measured.device
    }

    /// Whether that device was a CPU, whose times say nothing about a GPU.
    pub fn is_software_device(&self) -> bool {
        self.measured.software_device
    }
}
