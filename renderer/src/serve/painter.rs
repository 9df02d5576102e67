//! One rank's part in a frame of any view.

use anyhow::Result;
use framecast::PixelFormat;
use framecast_core::statistics::rounded;
use framecast_core::time::millis;
use serde::Serialize;

use super::View;
use crate::clock;
use crate::communicator::Communicator;
use crate::composite::{Compositor, CompositorSettings, SchemeChoice};
use crate::gpu::Shading;
use crate::node::Node;
use crate::picture::Picture;
use crate::scene::Style;
use crate::session::Session;
use crate::timeline::{Timeline, book_waits};
use crate::transfer::Transfer;
use crate::volume::Volume;

/// Where a rank's time went in one frame. The first three add up to the last.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Times {
    render_ms: f64,
    wait_ms: f64,
    composite_ms: f64,
    frame_ms: f64,
}

impl Times {
    /// Every rank's times on rank 0, and none elsewhere.
    pub(super) fn gather(communicator: &Communicator, timeline: Timeline) -> Result<Vec<Self>> {
        let mut timelines = communicator.gather(timeline)?;
        book_waits(communicator.hosts(), &mut timelines);
        Ok(timelines.iter().map(Self::of).collect())
    }

    fn of(timeline: &Timeline) -> Self {
        let [render, readback, wait, exchange, blend, gather] = timeline.totals_ms();
        Self {
            render_ms: rounded(render + readback),
            wait_ms: rounded(wait),
            composite_ms: rounded(exchange + blend + gather),
            frame_ms: rounded(millis(timeline.elapsed())),
        }
    }
}

/// Red, green and blue from 0 to 1. Hues a golden angle apart keep any run of ranks distinct.
pub(super) fn rank_colour(rank: u32) -> [f32; 3] {
    let sixths = (f64::from(rank) * 137.508 / 60.0 % 6.0) as f32;
    [5.0, 3.0, 1.0].map(|offset| {
        let place = (offset + sixths) % 6.0;
        1.0 - 0.75 * place.min(4.0 - place).clamp(0.0, 1.0)
    })
}

/// A loaded volume, with the buffers and the transfer function of the last view.
pub struct Painter<'n> {
    session: Session<'n>,
    /// The transfer functions on offer by name, starting with the command line's.
    transfers: Vec<(String, Shading)>,
    sparse: bool,
    view: View,
    picture: Picture,
    compositor: Compositor,
}

impl<'n> Painter<'n> {
    /// Loads `volume`, rescaled to `size`, and starts from `view` with the chosen `scheme`.
    pub fn load(
        communicator: &Communicator,
        node: &'n Node,
        (volume, size, style): (&Volume, [u32; 3], &Style),
        sparse: bool,
        mut view: View,
        scheme: SchemeChoice,
    ) -> Result<Self> {
        let mut offered = vec![style.transfer.clone()];
        for name in Transfer::NAMES.into_iter().filter(|name| *name != style.transfer.name()) {
            offered.push(name.parse()?);
        }
        let (session, shadings) =
            Session::load_for(communicator, node, volume, size, style, &offered)?;
        let transfers =
            offered.iter().map(|transfer| transfer.name().into()).zip(shadings).collect();
        let mut picture = Picture::new(view.image, style.pixel)?;
        let camera = view.camera(session.grid.extent());
        view.scheme = session.scheme(communicator, scheme, &camera, &mut picture, sparse, true)?;
        let compositor =
            Compositor::new(CompositorSettings::new(view.scheme, style.pixel, sparse, true));
        Ok(Self { session, transfers, sparse, view, picture, compositor })
    }

    pub(super) fn view(&self) -> &View {
        &self.view
    }

    pub(super) fn size(&self) -> [u32; 3] {
        self.session.grid.size
    }

    pub(super) fn pixel(&self) -> PixelFormat {
        self.picture.format()
    }

    pub(super) fn transfer_names(&self) -> Vec<String> {
        self.transfers.iter().map(|(name, _)| name.clone()).collect()
    }

    /// Returns whether that took any work.
    fn prepare(&mut self, rank: u32, view: &View) -> Result<bool> {
        let last = std::mem::replace(&mut self.view, *view);
        let pixel = self.pixel();
        let recolours = (view.transfer, view.tint) != (last.transfer, last.tint);
        let reshapes = (view.image, view.scheme) != (last.image, last.scheme);
        if recolours {
            let mut shading = self.transfers[view.transfer].1.clone();
            if view.tint {
                // Opacities stay, so rays stop where they did and a tinted frame takes as long.
                let colour = rank_colour(rank);
                for [r, g, b, _] in &mut shading.table {
                    let brightness = r.max(*g).max(*b);
                    [*r, *g, *b] = colour.map(|channel| channel * brightness);
                }
            }
            self.session.shade(&shading)?;
        }
        if reshapes {
            self.compositor =
                Compositor::new(CompositorSettings::new(view.scheme, pixel, self.sparse, true));
            self.picture = Picture::new(view.image, pixel)?;
        }
        Ok(recolours || reshapes)
    }

    /// Draws and composites with the other ranks, which start now too. Rank 0 gets the whole image.
    pub(super) fn draw(
        &mut self,
        communicator: &Communicator,
        view: &View,
    ) -> Result<(&[u8], Timeline)> {
        if self.prepare(communicator.rank(), view)? {
            communicator.barrier();
        }
        let camera = view.camera(self.session.grid.extent());
        let mut timeline = Timeline::starting(clock::now());
        self.session.render(&camera, &mut self.picture, &mut timeline)?;
        let order = self.session.order(&camera);
        let finished =
            self.compositor.composite(communicator, &order, &self.picture, &mut timeline);
        Ok((finished.bytes, timeline))
    }
}
