//! A volume that a team has loaded, each rank its own brick.

use anyhow::Result;
use framecast::internal::orbit::Camera;
use framecast::internal::partition::{Brick, Partition};

use crate::gpu::{GpuMetrics, Shading};
use crate::node::{Loaded, Node};
use crate::picture::Picture;
use crate::scene::{Grid, Style};
use crate::team::Team;
use crate::timeline::Timeline;
use crate::volume::{Levels, Volume, Voxels};

/// Frames that are drawn and not counted, while shaders compile and clocks and caches warm up.
pub const WARM_UP_FRAMES: u32 = 2;

/// Lays the transfer function over the whole volume's values, of which each rank has surveyed
/// those under its `brick`.
pub fn shade(team: &Team, voxels: &mut Voxels, brick: &Brick, style: &Style) -> Result<Shading> {
    let levels = Levels::of(&team.all_gather(&team.agree(voxels.survey(brick))?)?);
    voxels.fit(&levels);
    if let Some(warning) = style.transfer.mismatch(&levels) {
        team.warn(warning);
    }
    let value_map = voxels.value_map(style.transfer.span(&levels));
    Ok(Shading {
        table: style.table(voxels.grid()),
        value_map,
        step_length: style.step_length(voxels.grid()),
    })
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
        team: &Team,
        node: &'n Node,
        volume: &Volume,
        size: [u32; 3],
        style: &Style,
    ) -> Result<Self> {
        let open = || {
            let partition = Partition::new(size, team.size())?;
            let brick = partition.bricks()[team.rank() as usize];
            node.check_room(size, volume.scalar.texel(), brick)?;
            let voxels = Voxels::open(volume, size, &brick)?;
            style.check(voxels.grid())?;
            Ok((partition, brick, voxels))
        };
        let (partition, brick, mut voxels) = team.agree(open())?;
        let shading = shade(team, &mut voxels, &brick, style)?;
        Ok(Self {
            grid: *voxels.grid(),
            node,
            partition,
            loaded: team.agree(node.load(&voxels, brick, &shading))?,
        })
    }

    /// The ranks from front to back.
    pub fn order(&self, camera: &Camera) -> Vec<u32> {
        self.partition.visibility_order(self.grid.voxel_from_world(camera.eye))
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
