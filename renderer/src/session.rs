//! A loaded volume, of which each rank holds one brick.

use std::time::Duration;

use anyhow::Result;
use framecast::Scheme;
use framecast_core::orbit::Camera;
use framecast_core::partition::{Brick, Partition};
use framecast_io::terminal::note;

use crate::clock;
use crate::communicator::Communicator;
use crate::composite::{SchemeChoice, Trial, fastest_scheme};
use crate::gpu::{GpuMetrics, Shading};
use crate::node::{Loaded, Node};
use crate::number::short;
use crate::picture::Picture;
use crate::progress::Progress;
use crate::scene::Style;
use crate::timeline::Timeline;
use crate::transfer::Transfer;
use crate::volume::{Grid, Levels, Survey, Volume, Voxels};

/// Frames that are drawn and not counted, while shaders compile and clocks and caches warm up.
pub const WARM_UP_FRAMES: u32 = 2;

/// The whole volume's levels, of which each rank surveys the values under its `brick`.
fn survey(
    communicator: &Communicator,
    voxels: &mut Voxels,
    brick: &Brick,
    style: &Style,
) -> Result<Levels> {
    let progress = communicator.is_root().then(|| Progress::during("finding the range of values"));
    let levels = voxels.examine(style.fill, |voxels| {
        let parts = communicator.gather(communicator.agree(voxels.survey(brick))?)?;
        communicator.broadcast(|| Survey::joined(parts))
    })?;
    drop(progress);
    if voxels.sampled_bytes().is_some() && style.transfer.range().is_none() {
        let [least, most] = levels.whole.map(short);
        note(format_args!(
            "note: a sample of the volume has values from {least} to {most}; \
             if it has missed the subject, give --range LOW:HIGH"
        ));
    }
    if style.transfer.takes_nearest() {
        voxels.take_nearest();
    }
    if let Some(message) = voxels.fill_message(style.fill).filter(|_| communicator.is_root()) {
        note(message);
    }
    if communicator.is_root() && style.transfer.common_label(&levels).is_some() {
        note(
            "note: the volume seems to hold labels, so all are drawn alike; \
             to draw them as a scale, give --range LOW:HIGH",
        );
    }
    if let Some(warning) = style.transfer.mismatch(&levels) {
        communicator.warn(warning);
    }
    Ok(levels)
}

/// Suits the voxels to a transfer function that draws all labels alike.
fn merge_labels(voxels: &mut Voxels, levels: &Levels, style: &Style) {
    if let Some(lowest) = style.transfer.common_label(levels) {
        voxels.merge_labels(lowest);
    }
}

/// Lays the transfer function over the volume's `levels`.
pub fn shading(voxels: &Voxels, levels: &Levels, style: &Style) -> Shading {
    let table = style.table(voxels.grid(), levels);
    let value_maps = table.bounds.windows(2).map(|ends| voxels.value_map([ends[0], ends[1]]));
    Shading {
        value_maps: value_maps.collect(),
        entries_per_stretch: table.entries_per_stretch(),
        table: table.entries,
        takes_nearest: style.transfer.takes_nearest(),
        empty_sample: voxels.empty_sample(),
        step_length: style.step_length(voxels.grid()),
        skips: style.skips,
    }
}

/// Finds the whole volume's levels, of which this rank has `brick`, and suits the voxels to `style`.
pub fn examine(
    communicator: &Communicator,
    voxels: &mut Voxels,
    brick: &Brick,
    style: &Style,
) -> Result<Levels> {
    let levels = survey(communicator, voxels, brick, style)?;
    merge_labels(voxels, &levels, style);
    Ok(levels)
}

/// One rank's share of a volume.
pub struct Session<'n> {
    /// The volume as it is drawn.
    pub grid: Grid,
    node: &'n Node,
    partition: Partition,
    loaded: Loaded,
}

impl<'n> Session<'n> {
    /// Loads `volume`, rescaled to `size`. If a rank cannot, all ranks fail.
    pub fn load(
        communicator: &Communicator,
        node: &'n Node,
        volume: &Volume,
        size: [u32; 3],
        style: &Style,
    ) -> Result<Self> {
        Ok(Self::load_for(communicator, node, volume, size, style, &[])?.0)
    }

    /// The same, and for each of `transfers` what [`Self::shade`] needs to switch to it.
    pub fn load_for(
        communicator: &Communicator,
        node: &'n Node,
        volume: &Volume,
        size: [u32; 3],
        style: &Style,
        transfers: &[Transfer],
    ) -> Result<(Self, Vec<Shading>)> {
        let open = || {
            let partition = Partition::new(size, communicator.size())?;
            let brick = partition.bricks()[communicator.rank() as usize];
            node.check_room(size, volume.scalar.texel(), brick)?;
            let voxels = Voxels::open(volume, size, &brick)?;
            style.check(voxels.grid())?;
            Ok((partition, brick, voxels))
        };
        let (partition, brick, mut voxels) = communicator.agree(open())?;
        let levels = survey(communicator, &mut voxels, &brick, style)?;
        // Other transfer functions may tell labels apart.
        if transfers.is_empty() {
            merge_labels(&mut voxels, &levels, style);
        }
        let loaded =
            communicator.agree(node.load(&voxels, brick, &shading(&voxels, &levels, style)))?;
        let transfers =
            transfers.iter().map(|other| other.clone().sharing_range_of(&style.transfer));
        let styles = transfers.map(|transfer| Style { transfer, ..style.clone() });
        let shadings = styles.map(|style| shading(&voxels, &levels, &style)).collect();
        Ok((Self { grid: *voxels.grid(), node, partition, loaded }, shadings))
    }

    /// Draws with other colours from now on. The voxels stay on the devices.
    pub fn shade(&self, shading: &Shading) -> Result<()> {
        self.node.shade(&self.loaded, shading)
    }

    /// The ranks from front to back.
    pub fn order(&self, camera: &Camera) -> Vec<u32> {
        self.partition.visibility_order(self.grid.voxel_from_world(camera.eye))
    }

    /// The scheme of `choice`. To find the fastest, every rank draws `camera`'s view into `picture`.
    pub fn scheme(
        &self,
        communicator: &Communicator,
        choice: SchemeChoice,
        camera: &Camera,
        picture: &mut Picture,
        sparse: bool,
        gather: bool,
    ) -> Result<Scheme> {
        match choice {
            SchemeChoice::Named(scheme) => return Ok(scheme),
            SchemeChoice::Auto if communicator.size() == 1 => return Ok(Scheme::default()),
            SchemeChoice::Auto => {}
        }
        let mut render = Duration::ZERO;
        for _ in 0..WARM_UP_FRAMES {
            let mut timeline = Timeline::starting(clock::now());
            self.render(camera, picture, &mut timeline)?;
            render = timeline.elapsed();
        }
        let scheme = fastest_scheme(communicator, &Trial { picture, render, sparse, gather })?;
        if communicator.is_root() {
            note(format_args!("compositing with {scheme}, which is predicted to be the fastest"));
        }
        Ok(scheme)
    }

    /// Draws this rank's brick.
    pub fn render(
        &self,
        camera: &Camera,
        picture: &mut Picture,
        timeline: &mut Timeline,
    ) -> Result<Vec<GpuMetrics>> {
        self.node.render(&self.loaded, camera, picture, timeline)
    }
}
