//! One rank's local rendering: its brick, on its GPUs, into one picture.

mod frame;

use anyhow::Result;
use framecast_core::orbit::Camera;
use framecast_core::partition::{Brick, Partition};
use serde::{Deserialize, Serialize};

use crate::communicator::Communicator;
use crate::gpu::devices::{self, DeviceInfo};
use crate::gpu::{Gpu, GpuBrick, GpuMetrics, Grant, Shading, Strip, strips};
use crate::picture::Picture;
use crate::timeline::Timeline;
use crate::volume::{Texel, Voxels};
use frame::Frame;

/// Where the images of a rank's GPUs become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Merge {
    /// On the GPUs, in pairs up a binary tree
    #[default]
    Gpu,
    /// On the CPU, one after another
    Cpu,
}

/// One rank's GPUs.
pub struct Node {
    /// At least one.
    pub gpus: Vec<Gpu>,
    merge: Merge,
}

/// A brick, split among a rank's GPUs.
pub struct Loaded {
    partition: Partition,
    parts: Vec<GpuBrick>,
}

/// What is wrong with times from these devices, given by rank with each rank's machine.
pub fn device_warnings(hosts: &[String], devices: &[Vec<DeviceInfo>]) -> Vec<String> {
    let by_rank = hosts.iter().zip(devices);
    let uses: Vec<_> = by_rank.flat_map(|(host, own)| own.iter().map(move |d| (host, d))).collect();
    let software = uses.iter().find(|(_, device)| device.software).map(|(_, device)| {
        format!(
            "rendering on {}, a software device, so these times say nothing about a GPU; \
             install a GPU's driver, or choose one with --device",
            device.name
        )
    });
    let shared = uses.iter().find_map(|(host, device)| {
        let users = uses.iter().filter(|(h, d)| h == host && d.uuid == device.uuid).count();
        (users > 1).then(|| {
            format!(
                "device {} on {host} is shared by {users} bricks, which slow each other down; \
                 give each rank GPUs of its own",
                device.index
            )
        })
    });
    let busy = uses.iter().filter(|(_, device)| device.discrete).find_map(|(host, device)| {
        let free = device.free_bytes.filter(|free| *free < device.memory_bytes / 4 * 3)?;
        Some(format!(
            "device {} on {host} has only {} of its {} MiB free, so another program may slow it \
             down, and fewer bricks fit; end that program, or choose another with --device",
            device.index,
            free >> 20,
            device.memory_bytes >> 20
        ))
    });
    software.into_iter().chain(shared).chain(busy).collect()
}

impl Node {
    /// Opens `gpus` devices on every rank of `communicator`, and warns of any that would mislead.
    pub fn open(
        communicator: &Communicator,
        named: &[String],
        gpus: u32,
        merge: Merge,
        metrics: bool,
    ) -> Result<Self> {
        let open = || {
            let all = devices::list()?;
            let infos: Vec<DeviceInfo> = all.iter().map(|found| found.info.clone()).collect();
            let grant = Grant::from_environment();
            let chosen = devices::choose(
                &infos,
                named,
                &grant,
                communicator.place_on_host(),
                gpus as usize,
            )?;
            chosen.into_iter().map(|at| Gpu::open(&all[at], metrics)).collect()
        };
        let gpus: Vec<Gpu> = communicator.agree(open())?;
        let chosen = communicator.gather(gpus.iter().map(|gpu| gpu.info.clone()).collect())?;
        device_warnings(communicator.hosts(), &chosen)
            .iter()
            .for_each(|warning| communicator.warn(warning));
        Ok(Self { gpus, merge })
    }

    /// Fails, before any voxel is read, if the GPUs cannot hold `brick`.
    pub fn check_room(&self, volume: [u32; 3], texel: Texel, brick: Brick) -> Result<()> {
        let partition = Partition::within(brick, self.gpus.len() as u32)?;
        let mut parts = self.gpus.iter().zip(partition.bricks());
        parts.try_for_each(|(gpu, part)| gpu.check_room(volume, texel, part))
    }

    /// Splits `brick` among the GPUs and uploads it.
    pub fn load(&self, voxels: &Voxels, brick: Brick, shading: &Shading) -> Result<Loaded> {
        let partition = Partition::within(brick, self.gpus.len() as u32)?;
        let parts = self.gpus.iter().zip(partition.bricks());
        let parts =
            parts.map(|(gpu, part)| gpu.load(voxels, *part, shading)).collect::<Result<_>>()?;
        Ok(Loaded { partition, parts })
    }

    /// Colours a loaded brick in another way.
    pub fn shade(&self, loaded: &Loaded, shading: &Shading) -> Result<()> {
        self.gpus.iter().zip(&loaded.parts).try_for_each(|(gpu, part)| gpu.shade(part, shading))
    }

    /// Draws the brick into `picture`. Returns each GPU's metrics, with counters if it was opened for them.
    pub fn render(
        &self,
        loaded: &Loaded,
        camera: &Camera,
        picture: &mut Picture,
        timeline: &mut Timeline,
    ) -> Result<Vec<GpuMetrics>> {
        let grid = loaded.parts[0].grid;
        let image = picture.image();
        let format = picture.format();
        let visible = loaded.parts.iter().flat_map(GpuBrick::visible).reduce(|a, b| a.around(&b));
        let footprint = visible.map(|visible| grid.footprint(&visible, camera, image));
        let footprint = footprint.unwrap_or_default();
        let parts = self.gpus.iter().zip(&loaded.parts);
        let limits =
            parts.map(|(gpu, part)| gpu.info.strip_pixels(image, format, part.ray_samples()));
        let areas = strips(&footprint, limits.min().unwrap_or(0), Strip::most_rows(image, format));
        let strips: Vec<Strip> =
            areas.enumerate().map(|(index, area)| Strip { index, area }).collect();

        let merge = if self.gpus.len() == 1 { Merge::Gpu } else { self.merge };
        if merge == Merge::Gpu {
            picture.open_to(&self.gpus);
        }
        let order = loaded.partition.visibility_order(grid.voxel_from_world(camera.eye));
        let mut frame = Frame {
            gpus: order
                .iter()
                .map(|at| (&self.gpus[*at as usize], &loaded.parts[*at as usize]))
                .collect(),
            metrics: vec![GpuMetrics::default(); order.len()],
            camera,
            picture,
            timeline,
        };
        frame.draw(footprint, &strips, merge)?;
        let mut by_gpu: Vec<_> = order.into_iter().zip(frame.metrics).collect();
        by_gpu.sort_by_key(|(gpu, _)| *gpu);
        Ok(by_gpu.into_iter().map(|(_, metrics)| metrics).collect())
    }
}
