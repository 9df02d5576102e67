//! Our side of `scripts/bench compositor`: times the default scheme, and the others on sparse
//! images, and leaves the images for IceT.
//!
//! `composite VOLUME IMAGE PIXEL dense|sparse FRAMES`, on ranks that share one machine's clock.

use std::fs;
use std::time::Duration;

use anyhow::{Result, bail};
use framecast::{Image, Scheme};
use framecast_core::orbit::{Camera, Footprint};
use framecast_core::statistics::{longest, percentile};
use framecast_core::time::millis;
use framecast_render::blend;
use framecast_render::clock;
use framecast_render::communicator::{self, Communicator, Wait};
use framecast_render::composite::{Compositor, CompositorSettings, Trial, fastest_scheme};
use framecast_render::node::{Merge, Node};
use framecast_render::picture::Picture;
use framecast_render::scene::Style;
use framecast_render::session::Session;
use framecast_render::timeline::Timeline;
use framecast_render::volume::{RawOptions, Volume};

/// As in `icet.c`.
const WARM_UPS: usize = 2;
const NOTICE: Duration = Duration::from_millis(15);

/// This rank's picture of its brick, and the ranks from front to back.
fn draw(
    communicator: &Communicator,
    volume: &str,
    image: Image,
    style: &Style,
) -> Result<(Picture, Vec<u32>)> {
    let volume = Volume::open(volume.as_ref(), &RawOptions::default())?;
    let node = Node::open(communicator, &[], 1, Merge::Gpu, false)?;
    let session = Session::load(communicator, &node, &volume, volume.grid.size, style)?;
    let camera = Camera::around(session.grid.extent(), style.zoom, 25.0, 15.0);
    let mut picture = Picture::new(image, style.pixel)?;
    session.render(&camera, &mut picture, &mut Timeline::starting(clock::now()))?;
    Ok((picture, session.order(&camera)))
}

/// `picture` behind a faint haze, so that no pixel is empty.
fn hazy(picture: &Picture) -> Result<Picture> {
    let image = picture.image();
    let format = picture.format();
    let mut hazy = Picture::new(image, format)?;
    hazy.paint(Footprint { x: 0..image.width(), y: 0..image.height() }, [0.01, 0.01, 0.02, 0.02]);
    let row = (format.bytes() * image.width()) as usize;
    for (y, behind) in (0..).zip(picture.bytes().chunks(row)) {
        blend::over(format, hazy.row_mut(y, 0..image.width()), None, behind);
    }
    Ok(hazy)
}

fn bench(communicator: &Communicator) -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [volume, image, pixel, density, frames] = arguments.as_slice() else {
        bail!("usage: composite VOLUME IMAGE PIXEL dense|sparse FRAMES");
    };
    let style = Style {
        transfer: "default".parse()?,
        fill: Default::default(),
        zoom: 1.5,
        step: 1.0,
        pixel: pixel.parse()?,
        skips: true,
    };
    let (mut picture, order) =
        draw(&communicator.waiting(Wait::Sleep), volume, image.parse()?, &style)?;
    let sparse = density == "sparse";
    if !sparse {
        picture = hazy(&picture)?;
    }
    let Footprint { x, y } = picture.footprint();
    let viewport = [x.start, y.start, x.end - x.start, y.end - y.start];
    let words: Vec<u32> = viewport.into_iter().chain(order.iter().copied()).collect();
    fs::write(
        format!("rank{}.bin", communicator.rank()),
        [bytemuck::cast_slice(&words), picture.bytes()].concat(),
    )?;
    communicator.connect();
    // All ranks start together here.
    let trial = Trial { picture: &picture, render: Duration::from_millis(1), sparse, gather: true };
    let chosen = fastest_scheme(communicator, &trial)?;
    if communicator.is_root() {
        println!("auto {chosen}");
    }
    let mut cases = vec![(Scheme::default(), true)];
    if sparse {
        let others = Scheme::ALL.iter().filter(|scheme| **scheme != Scheme::default());
        cases.extend(others.map(|scheme| (*scheme, true)));
    } else {
        cases.push((Scheme::default(), false));
    }
    for (scheme, gather) in cases {
        let mut compositor =
            Compositor::new(CompositorSettings::new(scheme, style.pixel, sparse, gather));
        let mut times = Vec::new();
        let frames = WARM_UPS + frames.parse::<usize>()?;
        for frame in 1..=frames {
            communicator.barrier();
            let mut timeline =
                Timeline::starting(communicator.broadcast(|| clock::now() + NOTICE)?);
            clock::sleep_until(timeline.start());
            let finished = compositor.composite(communicator, &order, &picture, &mut timeline);
            communicator.wait_for_root()?;
            times.push(longest(&communicator.gather(millis(timeline.elapsed()))?));
            if communicator.is_root() && gather && frame == frames {
                fs::write("ours.bin", finished.bytes)?;
            }
        }
        if communicator.is_root() {
            let kind = if gather { "gathered" } else { "parts" };
            println!("{kind} {scheme} {}", percentile(&times[WARM_UPS..], 0.5));
        }
    }
    Ok(())
}

fn main() -> std::process::ExitCode {
    communicator::run(Some(Wait::Spin), bench)
}
