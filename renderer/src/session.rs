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
use crate::volume::{Volume, Voxels};

/// Frames that are drawn and not counted, while shaders compile and clocks and caches warm up.
pub const WARM_UP_FRAMES: u32 = 2;

/// Spreads the transfer function over the whole volume's values, of which each rank has read the
/// range under its `brick`. Voxels that are not finite are read as the least value from now on.
pub fn shade(team: &Team, voxels: &mut Voxels, brick: &Brick, style: &Style) -> Result<Shading> {
    let ranges = team.all_gather(&team.agree(voxels.range(brick))?)?;
    let whole = ranges.into_iter().flatten().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let [least, most] = whole.unwrap_or([voxels.zero(); 2]);
    voxels.fill_gaps_with(least);
    let width = f64::from(most) - f64::from(least);
    let value_map = if width > 0.0 {
        [voxels.texel().full_scale() / width, -f64::from(least) / width]
    } else {
        // A volume of one value is solid, unless that value is zero.
        [0.0, f64::from(most != voxels.zero())]
    };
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
