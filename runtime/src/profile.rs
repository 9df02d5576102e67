use std::path::Path;

use crate::internal::{Source, frames, profile_file::ProfileFile};
use crate::{Image, Load, Query, Result};

/// The brick times that `framecast-render profile` measured on one machine.
#[derive(Clone, Debug)]
pub struct Profile {
    pub(crate) file: ProfileFile,
    image: Image,
}

impl Profile {
    /// Reads a profile of up to 512 MiB.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = ProfileFile::open(path.as_ref())?;
        let image = file.image()?;
        Ok(Self { file, image })
    }

    /// The size that was rendered.
    pub fn image(&self) -> Image {
        self.image
    }

    /// The numbers of bricks that have times. With one GPU a node, these are node counts.
    pub fn brick_counts(&self) -> Vec<u32> {
        self.file.counts()
    }

    /// The load with this many bricks, with each frame's real slowest brick.
    pub fn load(&self, bricks: u32) -> Result<Load> {
        frames::load(self.file.render_ms(bricks)?)
    }

    /// The query for this many nodes, each with one device like the profiled one.
    pub fn query(&self, nodes: u32) -> Result<Query> {
        let mut query = Query::new(self.image, nodes, self.load(nodes)?)?;
        query.setup.pixel_bytes = Some(self.file.subject.pixel_bytes);
        query.setup.gpus = Some(1);
        query.source = self.source();
        Ok(query)
    }

    pub(crate) fn source(&self) -> Source {
        Source {
            renderer: Some(Source::name(self.renderer())),
            software_device: self.is_software_device(),
            blend_ns: Some(self.file.blend_ns),
        }
    }

    /// Name and version of the renderer.
    pub fn renderer(&self) -> &str {
        &self.file.subject.renderer
    }

    /// The name of the device that rendered.
    pub fn device(&self) -> &str {
        &self.file.subject.device
    }

    /// Whether that device was a CPU, whose times say nothing about a GPU.
    pub fn is_software_device(&self) -> bool {
        self.file.subject.software_device
    }
}
