//! The CPU's own work before a full frame's first send, for `scripts/bench readback merges`.
//!
//! `first_send VOLUME IMAGE FRAMES GPUS gpu|cpu` on two ranks prints for each frame its milliseconds
//! in rendering and in posting the first step's messages, and those of a `memcpy` of the image.
//! Each rank's GPUs are logical devices of device 0, and the last word says where they merge.

use std::hint::black_box;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use framecast::{PixelFormat, Scheme};
use framecast_core::orbit::Camera;
use framecast_core::time::millis;
use framecast_render::clock;
use framecast_render::communicator::{self, Communicator, Wait};
use framecast_render::composite::{Compositor, CompositorSettings};
use framecast_render::node::{Merge, Node};
use framecast_render::picture::{Picture, active_fraction};
use framecast_render::scene::Style;
use framecast_render::session::{Session, WARM_UP_FRAMES};
use framecast_render::timeline::{Phase, Timeline};
use framecast_render::volume::{RawOptions, Volume};

fn bench(communicator: &Communicator) -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [volume, image, frames, gpus, merge] = arguments.as_slice() else {
        bail!("usage: first_send VOLUME IMAGE FRAMES GPUS gpu|cpu");
    };
    let pixel = PixelFormat::default();
    let transfer = "fog".parse()?;
    let style =
        Style { transfer, fill: Default::default(), zoom: 2.5, step: 1.0, pixel, skips: true };
    let volume = Volume::open(volume.as_ref(), &RawOptions::default())?;
    let gpus: u32 = gpus.parse()?;
    let devices = vec!["0".to_owned(); gpus as usize];
    let merge = Merge::from_str(merge, false).map_err(anyhow::Error::msg)?;
    let node = Node::open(communicator, &devices, gpus, merge, false)?;
    let session = Session::load(communicator, &node, &volume, volume.grid.size, &style)?;
    // The ranks' bricks lie one behind the other, and each fills the picture.
    let camera = Camera::around(session.grid.extent(), style.zoom, 90.0, 0.0);
    let mut picture = Picture::new(image.parse()?, pixel)?;
    let mut compositor =
        Compositor::new(CompositorSettings::new(Scheme::default(), pixel, false, true));
    let mut copy = picture.bytes().to_vec();
    for frame in 0..WARM_UP_FRAMES + frames.parse::<u32>()? {
        let before = clock::thread_time();
        session.render(&camera, &mut picture, &mut Timeline::starting(clock::now()))?;
        let rendering = clock::thread_time() - before;

        // A software device's threads are at rest from here on, so the wall clock is the CPU's.
        communicator.waiting(Wait::Sleep).barrier();
        let mut timeline = Timeline::starting(clock::now());
        compositor.composite(communicator, &session.order(&camera), &picture, &mut timeline);
        let Some((Phase::Exchange, _, all_first_sends)) = timeline.spans().next() else {
            bail!("it needs two ranks");
        };

        communicator.on_root(|| {
            let start = clock::now();
            black_box(&mut copy).copy_from_slice(picture.bytes());
            let memcpy = clock::now() - start;
            ensure!(active_fraction(pixel, &copy) == 1.0, "the picture is not full");
            if frame >= WARM_UP_FRAMES {
                println!("{} {} {}", millis(rendering), millis(all_first_sends), millis(memcpy));
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn main() -> std::process::ExitCode {
    communicator::run(Some(Wait::Spin), bench)
}
